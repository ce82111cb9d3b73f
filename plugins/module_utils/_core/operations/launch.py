"""Seeing to it that a task has one running agent.

Options: state (checked, started or restarted), brief, harness, command, kind, mode, backend, model, effort, env,
bypass_permissions, and those of the watcher.
"""

from __future__ import annotations

from pathlib import Path

from ..errors import CrewError, Finding, Refusal, choose
from ..harnesses.agent import PROCESS_KEY, Agent
from ..harnesses.base import DEAD
from ..home import acquisition, brief, gate, ledger
from ..home import record as records
from ..home.acquisition import Acquisition
from ..home.record import Record
from ..host import files, reaper
from . import acquire, remote, starting, watcher
from .plan import Call, Plan, Result
from .wishes import LAUNCH_OPTIONS, Wishes, given_brief, unmet

CHECKED, STARTED, RESTARTED = STATES = ("checked", "started", "restarted")
_FORESEEN = ("project", "provider", "worktree", "branch")


def run(call: Call) -> Result:
    gate.refuse_validation_agents()
    state = choose("state", call.options.get("state", STARTED), STATES)
    return call.for_each(_check if state == CHECKED else _launch, call.entries())


def _check(plan: Plan) -> None:
    """Find bad input before a worktree is made for it."""
    plan.home.missing_folders()
    watcher.check(plan)
    if records.load(plan.task) is None:
        acquired = acquisition.stored(plan.task)
        Wishes(plan, None, provider=acquired.provider if acquired else "").check()


def _launch(plan: Plan) -> None:
    if not plan.foreseen.get("project"):
        plan.home.require()
    record = records.load(plan.task)
    if record and records.is_remote(record):
        remote.forward(plan, record, "agent_launch", plan.passed_on("state", *LAUNCH_OPTIONS, *watcher.OPTIONS))
        return
    with plan.controlling():
        record = records.load(plan.task)
        acquired = acquisition.load(plan.task, record)
        if acquired:
            acquired.require_settled(plan.task)
        if record:
            ensure_agent(plan, record, record, acquired)
            return
        if plan.foreseen.get("project") and plan.foreseen.get("changed"):
            acquired = Acquisition(acquisition.READY, **{key: plan.foreseen[key] for key in _FORESEEN})
        if acquired is None:
            raise plan.task.unknown()
        if acquired.phase != acquisition.READY:
            raise CrewError("not-acquired", f"The worktree of {plan.id} is not ready.", "Spawn it again.")
        ensure_agent(plan, None, acquired.record_keys(), acquired)


def ensure_agent(plan: Plan, record: Record | None, place: Record, acquired: Acquisition | None = None) -> None:
    """`place` has the record keys that say where the agent works. The caller controls the task."""
    watcher.check(plan)
    if adopted := starting.finish_interrupted(plan, record):
        record = adopted
        plan.summary = "started"
    elif record is None or _wants_restart(plan, record):
        wishes = Wishes(plan, record, place, acquired.provider if acquired else "")
        wishes.check()
        # A worktree that this very run has acquired was proved a moment ago.
        if record or (acquired and not plan.earlier.get("changed")):
            acquire.require_present(plan, place["worktree"])
            if acquired and not records.is_secondmate(place):
                acquire.require_own_tree(plan, acquired)
        if record:
            _clear_the_way(plan, record)
        _write_brief(plan, wishes, place, acquired.branch if acquired else "", relaunch=record is not None)
        record = starting.start(plan, wishes, place, record)
        if wishes.lost_variables:
            names = ", ".join(wishes.lost_variables)
            plan.warnings.append(f"an earlier launch had {names} in its env, which is never stored; relaunch with it")
    else:
        _warn_of_what_is_ignored(plan, record)
    plan.facts.update({key: record.get(key, "") for key in ("worktree", "project", "harness", "window")})
    watcher.ensure(plan)


def _wants_restart(plan: Plan, record: Record) -> bool:
    trouble = Agent(plan.task, record).trouble()
    asked = plan.options.get("state") == RESTARTED
    # Only a recorded process can be ended, and seen to have ended, without the terminal.
    if trouble and trouble.state != DEAD and not (asked and PROCESS_KEY in record):
        found = f"The agent of {plan.id} may be alive ({trouble.detail})"
        raise Refusal(Finding("agent-unverified", found, f"Mend that, or replace it with `bosun relaunch {plan.id}`."))
    # A secondmate's `done` is a reply, and not its end.
    if asked or (trouble and (records.is_secondmate(record) or not ledger.finished(ledger.read(plan.task.status)))):
        return True
    plan.summary = "has finished" if trouble else "is running"
    return False


def _warn_of_what_is_ignored(plan: Plan, record: Record) -> None:
    if names := unmet(plan, record):
        plan.warnings.append(f"its agent was started with another {', '.join(names)}; a relaunch applies the new")
    if fixed := [
        name for name in ("kind", "mode") if name in record and plan.options.get(name, record[name]) != record[name]
    ]:
        plan.warnings.append(f"it was spawned with another {' and '.join(fixed)}, which only a new task can have")
    text = given_brief(plan)
    if text is not None and not brief.gives(starting.brief_of(plan.task, record), text):
        plan.warnings.append(f"its agent was started with another brief; tell it the news with `bosun send {plan.id}`")


def _clear_the_way(plan: Plan, record: Record) -> None:
    agent, tree = Agent(plan.task, record), Path(record["worktree"])
    leaders = agent.leaders()
    # firstmate's agents carry no marker, so any process in the tree may be one.
    if PROCESS_KEY not in record and (others := reaper.bystanders(files.real(tree), plan.task.marker, leaders)):
        found = f"One of the processes in {tree} may be its agent"
        raise Refusal(Finding("agent-unverified", found, "End them first.", [*map(reaper.describe, others)]))

    def stop() -> None:
        agent.stop()
        agent.close_terminal()
        # An agent that relaunches itself is the caller's ancestor, and is ended only by its terminal's closing.
        if not reaper.wait_for_exit(leaders, 3):
            raise CrewError("processes-survive", f"The agent of {plan.id} still runs.", "Relaunch it from outside.")

    plan.do("stop what is left of the agent", stop)


def _write_brief(plan: Plan, wishes: Wishes, place: Record, branch: str, relaunch: bool) -> None:
    task = plan.task
    path = starting.brief_of(task, place)
    changed = relaunch and wishes.brief is not None and not brief.gives(path, wishes.brief)
    if not records.is_secondmate(place) and (not relaunch or changed or not path.exists()):
        text = wishes.brief or ""
        duties = brief.delivery(task, text, wishes.kind, wishes.mode, branch)
        whole = brief.compose(text, duties, task.inbox, task.status)
        if not (files.read(path) or "").startswith(whole):
            plan.do(f"write {path}", brief.replace, path, whole)
    if relaunch:
        plan.quietly(files.append_line, path, brief.progress_note(changed))
