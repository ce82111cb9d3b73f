"""One pass over a home: ring what is due, and bring in the replies and wakes of secondmates.

Options: clear_wakes, grace, attempts.
"""

from __future__ import annotations

import time
from collections.abc import Sequence

from ..errors import CrewError
from ..home import ledger
from ..home import record as records
from ..home.layout import Home
from ..home.mate import Mate
from ..home.record import Record
from ..home.wakes import Queue, Wake
from ..host import files
from ..inbox import replies
from ..inbox.ladder import LONGEST_HOLD
from ..text import counted
from . import remote, ring
from .plan import Call, Plan, Result


def run(call: Call) -> Result:
    call.home.require()
    queue = Queue(call.home)
    cleared = queue.read() if call.options.get("clear_wakes") else []
    if cleared and not call.check:
        queue.clear(cleared.__contains__)
    result = call.for_each(_supervise, call.entries(call.home.launched_ids))
    if cleared:
        result["changed"] = True
        result["actions"].insert(0, f"clear {counted(len(cleared), 'wake')}")
        result["summary"].insert(0, f"cleared {counted(len(cleared), 'wake')}")
    wakes = [wake for wake in queue.read() if wake not in cleared]
    result["summary"] += (f"wake {wake.seq}: {wake.payload}" for wake in wakes)
    return {**result, "wakes": [wake._asdict() for wake in wakes]}


def _supervise(plan: Plan) -> None:
    record = records.load(plan.task)
    if record is None and "task" not in plan.options and "tasks" not in plan.options:
        return  # It was torn down during the pass.
    if not records.is_remote(record or records.require(plan.task)):
        ring.attend(plan)
    if record and records.is_secondmate(record):
        relay(plan)


def relay(plan: Plan) -> None:
    """Bring what a secondmate has to say into this home, each thing once."""
    record = records.require(plan.task)
    if plan.home.parent_route:
        plan.facts["outbox"] = _outbox(Mate(plan.home.root))
        return
    try:
        outbox = _fetch(plan, record)
    except CrewError as error:
        if error.reason != remote.UNREACHABLE:
            raise
        plan.summary = "unknown (unreachable)"
        plan.warnings.append(str(error))
        outbox = {"replies": [], "wakes": {}}
    before = len(plan.actions)
    with plan.locked(plan.task.ring_lock, timeout=30):
        records.require(plan.task)
        lines = _mirror_replies(plan, outbox["replies"])
        _mirror_wakes(plan, record, outbox["wakes"])
        _reconcile(plan, record, lines)
    if plan.actions[before:]:
        plan.facts["relayed"] = True
        plan.summary = "; ".join(plan.actions[before:])


def _outbox(mate: Mate) -> Result:
    homes = {"own": Home(mate.root, parent_route=True), "crew": Home(mate.root)}
    return {
        "replies": mate.reply_lines(),
        "wakes": {name: Queue(home).read() for name, home in homes.items()},
    }


def _fetch(plan: Plan, record: Record) -> Result:
    if not records.is_remote(record):
        return _outbox(Mate(record["worktree"]))
    remote.forward(plan, record, "home_supervise", plan.passed_on("grace", "attempts"))
    outbox: Result = plan.facts.pop("outbox")
    return outbox


def _mirror_replies(plan: Plan, theirs: Sequence[str]) -> list[str]:
    """Returns the ledger's lines. What was mirrored is read from the ledger itself, so a crash cannot double a line."""
    ours = [entry.line for entry in ledger.read(plan.task.status)]
    if new := ledger.not_among(ours, theirs):
        plan.do(f"mirror {counted(len(new), 'status line')}", files.append_line, plan.task.status, "\n".join(new))
    return [*ours, *new]


def _mirror_wakes(plan: Plan, record: Record, queues: Result) -> None:
    seen = files.read_json(plan.task.relayed) or {}
    for name, rows in queues.items():
        for wake in (Wake(*row) for row in rows):
            # A home that was made anew counts from one again.
            epoch, seq = seen.get(name, (0, 0))
            if wake.seq > seq or wake.epoch > epoch:
                payload = f"{wake.kind}: {record['window']} (from secondmate {plan.id}: {wake.payload})"
                action = f"pass on wake {wake.seq} of its {'crew' if name == 'crew' else 'inbox'}"
                plan.do(action, plan.wake, wake.kind, record["window"], payload)
                seen[name] = (wake.epoch, wake.seq)
                plan.quietly(files.write_json, plan.task.relayed, seen)


def _reconcile(plan: Plan, record: Record, lines: Sequence[str]) -> None:
    answered = replies.answered_in(lines)
    for pending, fields in replies.unresolved(plan.task):
        plan.quietly(pending.repair)
        if pending.corr in answered:
            plan.do(f"resolve the pending reply {pending.corr}", pending.resolve)
        elif time.time() - replies.since(fields) >= LONGEST_HOLD and not fields.get("escalated_epoch"):
            doubt = "" if fields.get("delivered_epoch") else ", which may never have arrived"
            payload = f"stale: {record['window']} (no reply from {plan.id} to corr={pending.corr}{doubt})"
            action = f"escalate the overdue reply {pending.corr}"
            plan.do(action, plan.wake, "stale", record["window"], payload)
            plan.quietly(pending.note_escalation)
