"""Seeing to it that a task has one running agent.

Options: state (checked, started or restarted), brief, harness, command, kind, mode, backend, model, effort, env,
bypass_permissions, and those of the watcher.
"""

from __future__ import annotations

import time
from pathlib import Path

from ..errors import CrewError, Finding, Refusal, choose
from ..harnesses.agent import PROCESS_KEY, Agent
from ..harnesses.base import DEAD
from ..home import acquisition, brief, gate, ledger, salvage
from ..home import record as records
from ..home.record import Record
from ..host import files, processes, reaper
from . import remote, starting, watcher
from .plan import Call, Plan, Result
from .wishes import LAUNCH_OPTIONS, Wishes

CHECKED, STARTED, RESTARTED = STATES = ("checked", "started", "restarted")


def run(call: Call) -> Result:
    gate.refuse_validation_agents()
    state = choose("state", call.options.get("state", STARTED), STATES)
    return call.for_each(_check if state == CHECKED else _launch, call.entries())


def _check(plan: Plan) -> None:
    """Find bad input before a worktree is made for it."""
    plan.home.missing_folders()
    if records.load(plan.task) is None:
        Wishes(plan, None).check()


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
            place: Record = record
        elif acquired and acquired.phase == acquisition.READY:
            place = acquired.record_keys()
        elif plan.foreseen.get("project"):
            place = {key: plan.foreseen[key] for key in ("worktree", "project")}
        elif acquired:
            raise CrewError("not-acquired", f"The worktree of {plan.id} is not ready.", "Spawn it again.")
        else:
            raise plan.task.unknown()
        ensure_agent(plan, record, place, acquired.branch if acquired else plan.task.branch)


def ensure_agent(plan: Plan, record: Record | None, place: Record, branch: str = "") -> None:
    """`place` has the record keys that say where the agent works. The caller controls the task."""
    watcher.check(plan)
    if adopted := starting.finish_interrupted(plan, record):
        record = adopted
        plan.summary = "started"
    elif record is None or _wants_restart(plan, record):
        wishes = Wishes(plan, record, place)
        wishes.check()
        if record:
            _clear_the_way(plan, record)
        _write_brief(plan, wishes, place, branch, relaunch=record is not None)
        record = starting.start(plan, wishes, place, record)
    plan.facts.update({key: record.get(key, "") for key in ("worktree", "project", "harness", "window")})
    watcher.ensure(plan)


def _wants_restart(plan: Plan, record: Record) -> bool:
    trouble = Agent(plan.task, record).trouble()
    asked = plan.options.get("state") == RESTARTED
    # Only a recorded process can be ended, and seen to have ended, without the terminal.
    if trouble and trouble.state != DEAD and not (asked and PROCESS_KEY in record):
        found = f"The agent of {plan.id} may be alive ({trouble.detail})"
        raise Refusal(Finding("agent-unverified", found, f"Mend that, or replace it with `bosun relaunch {plan.id}`."))
    if asked or (trouble and not ledger.finished(ledger.read(starting.ledger_of(plan.task)))):
        return True
    plan.summary = "has finished" if trouble else "is running"
    return False


def _clear_the_way(plan: Plan, record: Record) -> None:
    agent, tree = Agent(plan.task, record), Path(record["worktree"])
    if not tree.is_dir():
        raise CrewError("worktree-missing", f"{tree} is gone.", f"Put it back, or run `bosun teardown {plan.id}`.")
    leaders = agent.leaders()
    # firstmate's agents carry no marker, so any process in the tree may be one.
    if PROCESS_KEY not in record and (others := reaper.bystanders(files.real(tree), plan.task.marker, leaders)):
        found = f"One of the processes in {tree} may be its agent"
        raise Refusal(Finding("agent-unverified", found, "End them first.", [*map(reaper.describe, others)]))

    def stop() -> None:
        agent.stop()
        agent.close_terminal()
        # An agent that relaunches itself is the caller's ancestor, and is ended only by its terminal's closing.
        if not processes.wait_until(lambda: not any(processes.running(p.pid, p.started) for p in leaders), 3):
            raise CrewError("processes-survive", f"The agent of {plan.id} still runs.", "Relaunch it from outside.")

    plan.do("stop what is left of the agent", stop)


def _write_brief(plan: Plan, wishes: Wishes, place: Record, branch: str, relaunch: bool) -> None:
    task = plan.task
    path = starting.brief_of(task, place)
    if not records.is_secondmate(place) and (not relaunch or wishes.brief is not None or not path.exists()):
        text = wishes.brief
        if text is None:
            text = "" if salvage.left_by_earlier_task(task, path, time.time()) else brief.instructions(path)
        whole = brief.compose(text, brief.delivery(task, wishes.kind, wishes.mode, branch), task.inbox, task.status)
        if not (files.read(path) or "").startswith(whole):
            plan.do(f"write {path}", brief.replace, path, whole)
    if relaunch:
        plan.quietly(files.append_line, path, brief.progress_note())
