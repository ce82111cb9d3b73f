import os
import signal

import pytest
from support.steering import DOORBELL, pass_time, rings, spawn_deaf, typed, waiting, wakes
from support.world import alive, eventually, tree_state


def ring(world, *arguments, **options):
    """Ring, having made sure that check mode says the same and touches nothing."""
    before = tree_state(world.home / "state")
    foreseen = world.bosun("ring", "t1", "--no-watch", "--check", *arguments, **options)
    assert tree_state(world.home / "state") == before
    result = world.bosun("ring", "t1", "--no-watch", *arguments, **options)
    assert (foreseen["actions"], foreseen["outcome"]) == (result["actions"], result["outcome"])
    return result


def ring_later(world, seconds=91, *arguments, **options):
    pass_time(world.inbox(), seconds)
    return ring(world, *arguments, **options)


def keys(world, *words):
    world.tmux("send-keys", "-t", world.record()["tmux_pane"], *words)


@pytest.fixture
def idle(world):
    world.spawn()
    eventually(lambda: "shell agent>" in world.screen())


def test_three_attempts_then_one_escalation(world):
    spawn_deaf(world)
    world.send("t1", "hi")
    inbox = world.inbox()
    assert typed(world) == [
        f"{DOORBELL}: list '{inbox}'/*.msg and, in numeric order, read and act on each, "
        f"then mv each handled file to '{inbox}'/handled/."
    ]
    assert not ring_later(world, 60)["changed"]
    for attempt in "123":
        assert ring_later(world)["rung"]
        assert (inbox / ".ring-state").read_text().split("\t")[:2] == ["001.msg", attempt]
        assert not ring(world)["changed"]
    assert ring_later(world)["escalated"]
    assert not ring_later(world)["changed"]
    assert rings(world) == 4
    window = world.record()["window"]
    [(_, seq, kind, key, payload)] = wakes(world.home)
    assert (seq, kind, key) == ("1", "stale", window)
    assert payload.startswith(f"stale: {window} (") and "001.msg" in payload and "3 attempts" in payload
    assert (inbox / ".escalated").read_text() == "001.msg\n"
    assert (world.home / "state" / ".watcher-down").read_text().startswith("pending:downtime:")

    (inbox / "001.msg").rename(inbox / "handled" / "001.msg")
    assert not world.bosun("ring", "--no-watch")["changed"]
    assert not (inbox / ".ring-state").exists() and not (inbox / ".escalated").exists()


def test_the_pace_comes_from_options_or_the_environment(world):
    spawn_deaf(world)
    world.send("t1", "hi")
    variables = {"FM_TASK_INBOX_GRACE_SECS": "5", "FM_TASK_INBOX_RING_MAX": "1"}
    assert not ring_later(world, 6, "--grace", "30", env=variables)["changed"]
    assert ring(world, env=variables)["rung"]
    assert ring_later(world, 6, env=variables)["escalated"]


def test_a_new_oldest_record_starts_over_and_force_spends_nothing(world):
    spawn_deaf(world)
    world.send("t1", "one")
    world.send("t1", "two")
    ring_later(world)
    ring_later(world)
    world.sh("mv 001.msg handled/", cwd=world.inbox())
    ring_later(world)
    assert ring(world, "--force")["rung"]
    assert (world.inbox() / ".ring-state").read_text().startswith("002.msg\t1\t")


def test_a_fire_and_forget_record_is_not_chased(world):
    spawn_deaf(world)
    (world.inbox() / "001.msg").write_text("schema=fm-task-inbox.v1\ndelivery=fire-and-forget\n--\nhi")
    assert not ring_later(world, 9000)["changed"]


def test_a_dead_agent_escalates_at_once(world):
    spawn_deaf(world)
    world.send("t1", "hi")
    os.kill(world.agent_pid(), signal.SIGKILL)
    eventually(lambda: not alive(world.agent_pid()))
    assert ring_later(world)["escalated"]
    assert "dead" in wakes(world.home)[0][4]


def test_a_draft_is_kept_and_spends_attempts(world, idle):
    keys(world, "half typed")
    eventually(lambda: "half typed" in world.screen())
    assert world.send("t1", "touch proof")["reason"] == "draft"
    assert ring_later(world, 91, "--attempts", "1")["outcome"] == "skipped"
    assert ring_later(world, 91, "--attempts", "1")["escalated"]
    assert DOORBELL not in world.screen() and "typed" in wakes(world.home)[0][4]


def test_our_own_unsent_doorbell_is_submitted_and_not_typed_again(world, idle):
    world.send("t1", "true", "--wait")
    line = next(line for line in world.screen().splitlines() if DOORBELL in line).partition("> ")[2]
    eventually(lambda: world.screen().rstrip().endswith("shell agent>"))
    keys(world, "-l", line)
    eventually(lambda: world.screen().count("handled/.") == 2)
    assert world.send("t1", "true", "--wait")["acknowledged"]
    assert world.screen().count(DOORBELL) == 2


def test_the_doorbell_reaches_only_its_pane_even_while_someone_scrolls(world):
    spawn_deaf(world)
    pane = world.record()["tmux_pane"]
    sibling = world.tmux("split-window", "-t", pane, "-P", "-F", "#{pane_id}", f"cat > {world.root}/sibling").strip()
    world.tmux("set-option", "-w", "-t", pane, "synchronize-panes", "on")
    world.tmux("copy-mode", "-t", pane)
    world.send("t1", "hi")
    world.tmux("set-option", "-w", "-t", pane, "synchronize-panes", "off")
    assert rings(world) == 1
    world.tmux("send-keys", "-t", sibling, "last", "Enter")
    eventually(lambda: (world.root / "sibling").read_text() == "last\n")


def test_a_busy_agent_is_waited_for_but_not_for_ever(world, idle):
    world.send("t1", "sleep 600")
    eventually(lambda: "running 001.msg" in world.screen())
    for _ in range(2):
        held = ring_later(world, 91, "--attempts", "0")
        assert (held["changed"], held["outcome"], held["reason"]) == (False, "held", "busy")
    assert ring_later(world, 1800)["escalated"]
    assert "held for 30 minutes" in wakes(world.home)[0][4]


def test_do_not_disturb_holds_doorbells_and_never_records(world):
    spawn_deaf(world)
    assert [world.bosun("dnd", "t1", "on")["changed"] for _ in range(2)] == [True, False]
    assert world.send("t1", "hi")["reason"] == "dnd"
    assert not ring(world, "--force")["changed"]
    assert world.bosun("status", "t1")["dnd"]
    assert ring_later(world, 1800)["escalated"]
    assert (waiting(world.inbox()), rings(world)) == (["001.msg"], 0)
    assert world.bosun("dnd", "t1", "off")["rung"]


def test_bookkeeping_that_cannot_be_written_raises_one_wake(world):
    spawn_deaf(world)
    world.send("t1", "hi")
    (world.inbox() / ".ring-state").mkdir()
    for _ in range(2):
        assert not ring_later(world, 0, "--grace", "0")["failed"]
    [wake] = wakes(world.home)
    assert "bookkeeping" in wake[4]
