"""The parts of a teardown that every kind of task has: its processes, its terminal and its files in the home."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ..backends.base import Presence
from ..harnesses.agent import Agent
from ..home import ledger
from ..home.acquisition import RETIRING, Acquisition
from ..home.record import Record
from ..home.salvage import Salvage
from ..home.wakes import Queue
from ..host import files, reaper
from ..inbox import replies
from ..inbox.records import Inbox
from ..text import counted
from .plan import Plan


def stop(plan: Plan, agents: Sequence[Agent]) -> None:
    def end() -> None:
        for agent in agents:
            agent.stop()
        if not agents:
            reaper.reap(plan.task.marker)

    running = reaper.owned(plan.task.marker, [leader for agent in agents for leader in agent.leaders()])
    plan.facts["stopped"] = [process.pid for process in running]
    if running:
        plan.do("stop the task's processes", end)
    else:
        plan.quietly(end)


def close_terminals(plan: Plan, agents: Sequence[Agent]) -> None:
    for agent in agents:
        if agent.look.presence is Presence.FOREIGN:
            plan.warnings.append(f"{agent.record['window']} is not the task's terminal, and was left alone")
        elif agent.look.presence is Presence.UNKNOWN:
            plan.warnings.append(f"{agent.record['window']} could not be checked, and was left alone")
        elif agent.look.presence in (Presence.OPEN, Presence.EXITED):
            plan.do(f"close the terminal {agent.record['window']}", agent.close_terminal)
        plan.quietly(plan.task.remove_temp, agent.record)


def retire(plan: Plan, record: Record | None, agents: Sequence[Agent], salvage: Salvage, undoable: bool = True) -> None:
    task = plan.task
    # A run that finishes an interrupted one still says what that kept.
    plan.facts = {**salvage.manifest().get("facts", {}), **plan.facts}
    plan.quietly(Acquisition(RETIRING, "", "", salvage=salvage.name).save, task)
    close_terminals(plan, agents)
    # Under these locks a steer is either in the inbox that is salvaged, or is refused.
    with plan.patiently_locked(task.ring_lock), plan.patiently_locked(task.meta_lock):
        unread = len(Inbox(task.inbox).waiting())
        undecided = len(ledger.open_decisions(ledger.read(task.status)))
        plan.do("retire the record, the inbox and the ledger", _move_out, plan, record or {}, salvage)
    plan.facts.update(salvage=str(salvage.path), unread_steers=unread, open_decisions=undecided)
    left = [counted(n, noun) for n, noun in ((unread, "unread steer"), (undecided, "open decision")) if n]
    if left:
        plan.warnings.append(f"it had {' and '.join(left)}, now in {salvage.path}")
    why = "forced" if plan.facts.get("overridden") else plan.facts.get("landed")
    kept = len(plan.facts.get("kept", ()))
    notes = ", ".join(filter(None, (why, f"kept {counted(kept, 'path')}" if kept else "")))
    way_back = f"`bosun restore {plan.id}` undoes it" if undoable else f"what was left is in {salvage.path}"
    plan.summary = f"torn down{f' ({notes})' if notes else ''}; {way_back}"


def _move_out(plan: Plan, record: Record, salvage: Salvage) -> None:
    task, queue = plan.task, Queue(plan.home)
    if any(wake.key == record.get("window") for wake in queue.read()):
        queue.clear(lambda wake: wake.key == record["window"])
    for pending, _ in replies.of_task(task):
        pending.discard()
    salvage.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The record goes first: without it nobody else writes here.
    for source, target in ((task.meta, salvage.record), *salvage.belongings()):
        files.move(source, target)
    files.sync(salvage.path)
    task.remove_temp(record)
    for path in (task.meta, task.launching, task.acquired):
        files.remove(path)
    files.sync(task.home.state)


def retire_leftovers(plan: Plan, agents: Sequence[Agent]) -> None:
    """For a task that has neither a record nor a worktree."""
    task = plan.task
    stop(plan, agents)
    if any(os.path.lexists(path) for path, _ in Salvage.new(task).belongings()):
        retire(plan, None, agents, empty_salvage(plan), undoable=False)
        return
    close_terminals(plan, agents)
    if task.acquired.exists() or task.launching.exists():
        plan.do("remove what an interrupted spawn left", lambda: [*map(files.remove, (task.launching, task.acquired))])
    plan.quietly(files.remove, task.acquired)
    plan.quietly(task.remove_temp, {})
    plan.summary = "torn down" if plan.actions else "nothing of it is left"
    if not plan.actions and not task.data.exists() and (nearest := task.nearest()):
        plan.warnings.append(f"there is no such task; did you mean {nearest}?")


def empty_salvage(plan: Plan) -> Salvage:
    """For the record, the inbox and the ledger of a task that has no worktree to keep."""
    salvage = Salvage.new(plan.task)

    def take() -> None:
        with salvage.taking():
            pass

    plan.quietly(take)
    return salvage
