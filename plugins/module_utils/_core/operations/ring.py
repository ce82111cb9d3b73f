"""Ringing for unread records, and climbing the ladder when that does not help.

Options: force, dnd, wait (seconds to wait for the inbox to be read), and those of the watcher.
"""

from __future__ import annotations

import time
from contextlib import suppress

from ..errors import CrewError, as_crew_error
from ..harnesses.agent import Agent
from ..harnesses.base import DEAD
from ..home import record as records
from ..home.record import Record
from ..host import processes
from ..inbox import doorbell
from ..inbox.doorbell import FAILED, HELD, RUNG, Notice, Ring
from ..inbox.ladder import LONGEST_HOLD, Ladder, Pace, Position
from ..inbox.records import Inbox
from ..text import counted, utc
from . import remote, watcher
from .plan import Call, Plan, Result

NOT_DUE = "not-due"
_DO_NOT_DISTURB = Ring(HELD, "dnd", "do-not-disturb is on")


def run(call: Call) -> Result:
    call.home.require()
    return call.for_each(_ring, call.entries(call.home.launched_ids))


def _ring(plan: Plan) -> None:
    try:
        record = records.require(plan.task)
        if records.is_remote(record):
            remote.forward(plan, record, "doorbell_ring", plan.passed_on("force", "dnd", "wait", *watcher.OPTIONS))
        else:
            attend(plan)
            plan.sweep(plan.task.ring_lock)
        watcher.ensure(plan)
        if "wait" in plan.options and not records.is_remote(record):
            plan.quietly(_await_acknowledgement, plan)
    except (CrewError, OSError) as error:
        if not plan.earlier.get("delivered"):
            raise
        # The record is the delivery, so a send has succeeded whatever went wrong here.
        problem = as_crew_error(error)
        _report(plan, Ring(FAILED, problem.reason, problem.found))


def attend(plan: Plan) -> None:
    """Take whichever step of the ladder is due."""
    bell = _Bell(plan)
    plan.facts.update(rung=False, outcome=NOT_DUE, escalated=False, dnd=bell.do_not_disturb)
    if bell.wanted():
        with plan.locked(plan.task.ring_lock, timeout=30):
            # Somebody else may have rung, relaunched the agent or torn it down while we waited for the lock.
            if position := bell.wanted():
                bell.step(records.require(plan.task), position)


def _report(plan: Plan, ring: Ring) -> None:
    plan.facts.update(rung=ring.outcome == RUNG, outcome=ring.outcome, reason=ring.reason)
    said = "rung" if ring.outcome == RUNG else f"doorbell {ring.outcome} ({ring.reason})"
    plan.summary = f"{plan.earlier['summary']}, {said}" if plan.earlier.get("delivered") else said
    if ring.outcome != RUNG:
        plan.warnings.append(f"the doorbell was not rung: {ring.detail.rstrip('.')}. The steer waits in the inbox.")


def _await_acknowledgement(plan: Plan) -> None:
    inbox, seconds = Inbox(plan.task.inbox), plan.options["wait"]
    awaited = {plan.earlier["record"]} if "record" in plan.earlier else set(inbox.waiting())
    left = processes.wait_until(lambda: awaited.isdisjoint(inbox.waiting()), seconds)
    plan.facts["acknowledged"] = acknowledged = left and plan.task.meta.exists()
    said = "acknowledged" if acknowledged else "still queued" if not left else "torn down meanwhile"
    plan.summary = ", ".join(filter(None, (plan.summary or plan.earlier.get("summary"), said)))
    if not left:
        plan.warnings.append(f"not acknowledged in {seconds:g} s; the steer is still queued, so do not resend it")


class _Bell:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.pace = Pace.chosen(plan.options)
        self.inbox = Inbox(plan.task.inbox)
        self.ladder = Ladder(self.inbox)
        self.forced = bool(plan.options.get("force"))
        was = self.ladder.do_not_disturb.exists()
        self.do_not_disturb: bool = plan.options.get("dnd", was)
        if self.do_not_disturb != was:
            word = "on" if self.do_not_disturb else "off"
            plan.do(f"turn do-not-disturb {word}", self.ladder.set_do_not_disturb, self.do_not_disturb)
            plan.summary = f"do-not-disturb is {word}"

    def wanted(self) -> Position | None:
        """Where the inbox stands, if that calls for a ring or an escalation."""
        position = self.ladder.position(self.pace)
        if self.plan.foreseen.get("replayed") is False:
            name = self.plan.foreseen["record"]
            return (position or Position(name, name, False, sent=time.time()))._replace(newest=name, announced=False)
        if position is None:
            with suppress(OSError):
                self.plan.quietly(self.ladder.reset)
            return None
        return position if self.forced or not position.announced or position.due(self.pace) else None

    def step(self, record: Record, position: Position) -> None:
        reminder = position.announced and not self.forced
        spent = reminder and position.attempts >= self.pace.attempts
        step = f"{position.oldest}#{position.attempts}" if reminder else "" if position.announced else position.newest
        notice = Notice(doorbell.line(self.inbox.path), position.newest, reminder, step)
        agent = Agent(self.plan.task, record)
        if self.do_not_disturb:
            ring = _DO_NOT_DISTURB
        else:
            ring = agent.foresee(notice) if spent or self.plan.call.check else agent.ring(notice)
        if ring.outcome == HELD:
            _report(self.plan, ring)
            if position.age >= LONGEST_HOLD:
                self._escalate(record, position, f"held for {LONGEST_HOLD // 60} minutes: {ring.detail}")
            return
        if not spent:
            _report(self.plan, ring)
            what = "ring" if ring.outcome == RUNG else f"try to ring ({ring.reason})"
            self.plan.do(f"{what} for {position.oldest}", self._note_ring, record, position, reminder)
        if ring.reason == DEAD:
            self._escalate(record, position, f"the agent is dead: {ring.detail}")
        elif spent:
            why = f": {ring.detail}" if ring.detail else ""
            self._escalate(record, position, f"no acknowledgement after {counted(position.attempts, 'attempt')}{why}")

    def _note_ring(self, record: Record, position: Position, counts: bool) -> None:
        try:
            self.ladder.note_ring(position, counts, self.pace)
        except OSError as error:
            self._lost_track(record, position, error)

    def _escalate(self, record: Record, position: Position, cause: str) -> None:
        def escalate() -> None:
            self._wake(record, position, cause)
            try:
                self.ladder.note_escalation(position)
            except OSError as error:
                self._lost_track(record, position, error)

        if position.climbing and (self._unhandled(position) or self.plan.foreseen):
            self.plan.do(f"escalate {position.oldest}", escalate)
            self.plan.facts["escalated"] = True
            self.plan.summary = ", ".join(filter(None, (self.plan.summary, f"escalated {position.oldest}")))

    def _lost_track(self, record: Record, position: Position, error: OSError) -> None:
        if self._unhandled(position):
            self.plan.facts["bookkeeping_failed"] = True
            self.plan.warnings.append(f"the ladder's bookkeeping cannot be written: {as_crew_error(error).found}")
            self._wake(record, position, f"the ladder's bookkeeping cannot be written: {error.strerror}")

    def _unhandled(self, position: Position) -> bool:
        return (self.inbox.path / position.oldest).exists()

    def _wake(self, record: Record, position: Position, cause: str) -> None:
        window = record["window"]
        unread = f"{self.inbox.path / position.oldest}, sent {utc(position.sent)}, is unread"
        self.plan.wake("stale", window, f"stale: {window} ({unread}; {cause})")
