"""Who needs a person, and how every task stands. This changes nothing and never asks a git remote.

With task, the one row also says why a teardown would be refused.
"""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from ..errors import CrewError, Finding, Refusal, as_crew_error
from ..harnesses.agent import Agent
from ..harnesses.base import DEAD, UNKNOWN, WAITING
from ..home import acquisition, ledger, locks
from ..home import record as records
from ..home import salvage as salvages
from ..home.acquisition import READY, Acquisition
from ..home.mate import Mate
from ..home.record import Record
from ..home.wakes import Queue, Wake
from ..inbox import replies
from ..inbox.ladder import Ladder, Pace
from ..inbox.records import Inbox
from ..text import age, counted, one_line, size
from ..worktrees.git import Git
from . import guards, purge, remote, watcher
from .plan import Call, Plan, Result
from .secondmates import dismissal

BROKEN = "broken"
# What a person can be needed for, the most pressing first.
NEEDS = ("dialog", "decision", "escalation", "broken", "interrupted", "dead", "failed", "unknown", "done")
_LONGEST_NOTE = 300


def run(call: Call) -> Result:
    home = call.home
    home.require()
    wakes = Queue(home).read()
    result = call.for_each(lambda plan: _describe(plan, wakes), call.entries(home.task_ids))
    rows = sorted(result["tasks"], key=urgency)
    held = [purge.describe(salvage) for salvage in salvages.every(home)]
    watching, held_bytes = watcher.is_running(home), sum(row["bytes"] for row in held)
    overall = (
        f"{counted(len(home.task_ids()), 'task')}; watcher {'running' if watching else 'not running'}; "
        f"{counted(len(wakes), 'wake')}; {counted(len(held), 'salvage')} ({size(held_bytes)})"
    )
    return {
        **result,
        "home": str(home.root),
        "tasks": rows,
        "watcher": watching,
        "wakes": [wake._asdict() for wake in wakes],
        "salvage": {"count": len(held), "bytes": held_bytes},
        "summary": [*(f"{row['id']}: {row['summary']}" for row in rows), overall],
    }


def urgency(row: Result) -> int:
    return NEEDS.index(row["needs"]) if row.get("needs") else len(NEEDS)


def _describe(plan: Plan, wakes: list[Wake]) -> None:
    facts = plan.facts
    facts.update(dict.fromkeys(("kind", "harness", "window", "worktree", "project", "detail", "last_status"), ""))
    facts.update(agent=UNKNOWN, branch="", ahead=None, uncommitted=None, dnd=False, attempts=0, escalated=False)
    facts.update({name: [] for name in ("decisions", "unread", "pending_replies", "escalations")})
    try:
        _observe(plan, wakes)
        needs, command = _need(plan)
        if needs in ("interrupted", "dead") and locks.is_held(plan.task.control_lock):
            facts.update(agent=UNKNOWN, detail="a spawn, relaunch, teardown or restore is under way")
            needs, command = "", []
    except (CrewError, OSError) as error:
        problem = as_crew_error(error)
        if problem.reason in ("unknown-task", "invalid-id") and plan.id not in plan.home.task_ids():
            raise
        facts.update(agent=BROKEN, detail=str(problem))
        needs, command = "broken", ["status", plan.id]
    facts.update(needs=needs, command=command)
    plan.summary = _line(facts)


def _observe(plan: Plan, wakes: list[Wake]) -> None:
    task, facts = plan.task, plan.facts
    record = records.load(task)
    acquired = acquisition.load(task, record)
    if record is None and acquired is None:
        raise task.unknown()
    theirs: list[str] = []
    if record and records.is_remote(record):
        theirs = _ask_its_host(plan, record)
    elif record:
        facts["agent"], _, facts["detail"] = Agent(task, record).read()
        _read_inbox(plan)
    else:
        facts.update(agent=DEAD, detail="it has no agent yet")
    if record:
        facts.update({key: record.get(key, "") for key in ("harness", "window", "worktree", "project")})
        facts.update(kind=record.get("kind", "ship"), host=record.get("remote_host", ""))
        facts["escalations"] = [wake.payload for wake in wakes if wake.key == record["window"]]
    _read_ledger(plan, record, theirs)
    if acquired and not (record and records.is_secondmate(record)):
        facts.update(worktree=acquired.worktree, project=acquired.project)
        _read_worktree(plan, acquired)
    facts["phase"] = acquired.phase if acquired else READY
    if "task" in plan.options and facts["phase"] == READY and not (record and records.is_remote(record)):
        found = _refusals(plan, record, acquired)
        facts["refusals"] = Refusal(*found).facts["refusals"] if found else []


def _ask_its_host(plan: Plan, record: Record) -> list[str]:
    """Returns the lines of the ledger there."""
    try:
        row = remote.ask(plan.task, record, "crew_info", {"parent_home": str(plan.home.root)}, check=True)
    except CrewError as error:
        plan.facts["detail"] = error.found
        return []
    theirs = ("agent", "detail", "unread", "dnd", "attempts", "escalated", "refusals")
    plan.facts.update({key: row[key] for key in theirs if key in row})
    return list(row.get("reply_lines", ()))


def _read_inbox(plan: Plan) -> None:
    inbox = Inbox(plan.task.inbox)
    ladder = Ladder(inbox)
    for name in inbox.waiting():
        with suppress(FileNotFoundError):
            waited = max(0, int(time.time() - (inbox.path / name).stat().st_mtime))
            plan.facts["unread"].append({"record": name, "age": waited})
    plan.facts["dnd"] = ladder.do_not_disturb.exists()
    if position := ladder.position(Pace()):
        plan.facts.update(attempts=position.attempts, escalated=position.escalated)


def _read_ledger(plan: Plan, record: Record | None, theirs: list[str]) -> None:
    if plan.home.parent_route:
        plan.facts["reply_lines"] = Mate(plan.home.root).reply_lines()
    entries = ledger.read(plan.task.status)
    entries += map(ledger.parse, ledger.not_among([entry.line for entry in entries], theirs))
    if entries:
        plan.facts["last_status"] = one_line(entries[-1].line)[:_LONGEST_NOTE]
    still_open = ledger.open_decisions(entries).values()
    plan.facts["decisions"] = [{"key": each.key, "note": one_line(each.note)[:_LONGEST_NOTE]} for each in still_open]
    if record and records.is_secondmate(record):
        answered = replies.answered_in(entry.line for entry in entries)
        plan.facts["pending_replies"] = [
            {
                "corr": pending.corr,
                "age": int(time.time() - replies.since(fields)),
                "note": fields.get("request_summary"),
            }
            for pending, fields in replies.unresolved(plan.task)
            if pending.corr not in answered
        ]


def _read_worktree(plan: Plan, acquired: Acquisition) -> None:
    # A tree without its `.git` would answer for whatever repository lies above it.
    if not acquired.worktree or not Path(acquired.worktree, ".git").exists():
        plan.facts["detail"] = "; ".join(filter(None, (plan.facts["detail"], "its worktree is gone")))
        return
    git = Git(acquired.worktree)
    target = f"origin/{acquired.base_branch or 'HEAD'}"
    landed = filter(None, (acquired.base_commit, f"refs/remotes/{target}", f"refs/heads/{acquired.base_branch}"))
    with suppress(CrewError):
        lines = git.lines("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=normal")
        head = next(line.split(" ", 2)[2] for line in lines if line.startswith("# branch.head "))
        paths = [line for line in lines if not line.startswith("#") and line[2:] not in acquired.provided]
        plan.facts.update(branch=head, uncommitted=len(paths))
        plan.facts["ahead"] = int(git("rev-list", "--count", "--ignore-missing", "HEAD", "--not", *landed, "--"))


def _refusals(plan: Plan, record: Record | None, acquired: Acquisition | None) -> list[Finding]:
    try:
        agents = guards.agents_of(plan.task, record)
        if record and records.is_secondmate(record):
            return dismissal.findings(plan, Mate(record["worktree"]), agents)
        assert acquired
        with guards.Guards(plan.task, record, acquired, ask=None) as checks:
            return checks.inspect(agents)[1]
    except Refusal as refusal:
        return list(refusal.findings)
    except (CrewError, OSError) as error:
        return [guards.unverified(as_crew_error(error).found)]


def _need(plan: Plan) -> tuple[str, list[str]]:
    """What a person is needed for, and the arguments of the `bosun` command that attends to it."""
    facts, task_id = plan.facts, plan.id
    agent, verb = facts["agent"], ledger.parse(facts["last_status"]).verb
    key = facts["decisions"][0]["key"] if facts["decisions"] else ""
    finish = acquisition.FINISHED_BY.get(facts["phase"], "spawn")
    look = ["relaunch" if agent == DEAD else "peek", task_id]
    candidates = (
        (facts["phase"] != READY or not facts["window"], "interrupted", [finish, task_id]),
        (agent == WAITING, "dialog", ["attach", task_id]),
        (key, "decision", ["send", task_id, "--resolve-key", key, "ANSWER"]),
        (facts["escalated"], "escalation", look),
        (facts["kind"] == "secondmate" and facts["escalations"], "escalation", ["wakes"]),
        (verb == "failed", "failed", look),
        (verb == "done" and facts["kind"] != "secondmate" and not facts["unread"], "done", ["teardown", task_id]),
        (agent == DEAD, "dead", look),
        (agent == UNKNOWN and facts["detail"], "unknown", ["status", task_id]),
    )
    return next(((needs, command) for applies, needs, command in candidates if applies), ("", []))


def _line(facts: Result) -> str:
    unread = facts["unread"]
    parts = (
        facts["agent"],
        facts["last_status"],
        facts["dnd"] and "do not disturb",
        unread and f"{counted(len(unread), 'unread steer')} ({age(unread[0]['age'])})",
        facts["ahead"] and f"{facts['ahead']} ahead",
        facts["uncommitted"] and f"{facts['uncommitted']} uncommitted",
        facts["needs"] and f"needs you ({facts['needs']}): bosun {' '.join(facts['command'])}",
    )
    return " | ".join(filter(None, parts))
