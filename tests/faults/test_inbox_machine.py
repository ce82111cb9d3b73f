"""The inbox's promises, under any order of sends, replays, acknowledgements, rings, waits and teardowns."""

import os
from unittest import mock

from ansible_collections.bosun.crew.plugins.module_utils._core import api
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from support.steering import body, pass_time, waiting, wakes

ATTEMPTS = 2


class Inbox(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world, self.inbox = world, world.inbox()
        self.spawn()

    def call(self, operation, **options):
        """Every call also proves that check mode foresees it."""
        options = {"task": "t1", "watch": False, "attempts": ATTEMPTS, **options}
        foreseen, result = api.call(operation, options, check=True), api.call(operation, options)
        assert [foreseen.get(key) for key in ("actions", "reason")] == [
            result.get(key) for key in ("actions", "reason")
        ]
        return result

    def spawn(self):
        assert not self.call("worktree_acquire", project=str(self.world.project))["failed"]
        assert not self.call("agent_launch", command="cat >/dev/null")["failed"]
        self.sent, self.unread, self.announced = {}, {}, True
        self.reminders, self.escalated, self.quiet_for = 0, False, {}

    def teardown(self):
        result = self.call("guarded_teardown")
        assert result["unread_steers"] == len(self.unread)
        kept = self.world.root / result["salvage"] / "inbox"
        assert {name: body(kept / name) for name in waiting(kept)} == self.unread

    @rule(message_id=st.sampled_from("abcdef"), content=st.sampled_from([b"one", b"--\n\xff\r\n", b"x\n--\n"]))
    def send(self, message_id, content):
        result = self.call("inbox_enqueue", message_id=message_id, content=content)
        if message_id in self.sent:
            assert not result["changed"] and result["failed"] == (self.sent[message_id] != content)
            return
        self.sent[message_id] = self.unread[result["record"]] = content
        assert result["record"] == f"{len(self.sent):03d}.msg"
        self.announced, self.quiet_for[result["record"]] = False, 0

    @precondition(lambda self: self.unread)
    @rule(keep=st.booleans())
    def acknowledge(self, keep):
        name = min(self.unread)
        (self.inbox / name).rename(self.inbox / "handled" / name) if keep else (self.inbox / name).unlink()
        del self.unread[name]
        self.reminders, self.escalated = 0, False

    @rule(seconds=st.sampled_from([0, 0, 100, 100, 5000]))
    def wait_and_ring(self, seconds):
        pass_time(self.inbox, seconds)
        self.quiet_for = {name: quiet + seconds for name, quiet in self.quiet_for.items()}
        oldest = min(self.unread, default=None)
        due = bool(oldest) and self.quiet_for[oldest] >= 90 and not self.escalated
        first = bool(oldest) and not self.announced
        reminder = due and not first and self.reminders < ATTEMPTS
        result = self.call("doorbell_ring")
        assert (result["rung"], result["escalated"]) == (first or reminder, due and not first and not reminder)
        self.announced = True
        self.reminders += reminder
        self.escalated |= result["escalated"]
        if due:
            self.quiet_for[oldest] = 0

    @precondition(lambda self: len(self.sent) > 3)
    @rule()
    def tear_down_and_spawn_again(self):
        self.teardown()
        self.spawn()

    @invariant()
    def holds_exactly_the_unread_steers_and_escalates_each_once(self):
        assert {name: body(self.inbox / name) for name in waiting(self.inbox)} == self.unread
        named = [wake[4].split(",")[0] for wake in wakes(self.world.home)]
        assert len(named) == len(set(named))


def test_the_inbox_keeps_its_promises(world):
    with mock.patch.dict(os.environ, world.env, clear=True):
        run_state_machine_as_test(lambda: Inbox(world), settings=settings(max_examples=12, stateful_step_count=40))
