"""Reaching a remote secondmate: the same operation, run on its host through ssh."""

from __future__ import annotations

import json
import shlex

from .. import wire
from ..errors import CrewError
from ..home.layout import Task
from ..home.record import Record
from ..host import files, programs
from ..text import tail
from .plan import Options, Plan, Result

SSH_KEY = "bosun_ssh"
"""The record key of the command line that reaches the host, as JSON. It ends with the destination."""
FAR_KEY = "bosun_far_command"
"""The record key of the command line that runs `bosun` there, as JSON."""
UNREACHABLE = "unreachable"

_UNATTENDED = ("-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10", "-o", "ServerAliveInterval=10")
_SECONDS_TO_ANSWER = 900
_OF_THE_CALL = ("id", "changed", "failed", "actions", "warnings", "summary")


def unreachable(host: str, why: str) -> CrewError:
    found = f"{host} gave no answer, so its state is unknown: {why}"
    return CrewError(UNREACHABLE, found, "Run this again when the host can be reached.", unreachable=True)


def ssh(task: Task, record: Record) -> list[str]:
    if SSH_KEY not in record:
        found = f"The secondmate {task.id} on {record['remote_host']} was not provisioned by bosun.crew."
        raise CrewError("not-provisioned", found, f"Run `bosun secondmate {task.id} --host {record['remote_host']}`.")
    with files.damaged_if_malformed(task.meta):
        program, *destination = json.loads(record[SSH_KEY])
    return [program, *destination]


def ask(task: Task, record: Record, operation: str, options: Options, check: bool) -> Result:
    """The secondmate's row of the result. Its failure is raised here as it was there."""
    program, *destination = ssh(task, record)
    with files.damaged_if_malformed(task.meta):
        far = shlex.join([*json.loads(record[FAR_KEY]), "--run", "far"])
    request = {**options, "home": record["worktree"], "parent_route": True, "task": task.id}
    stdin = wire.request(operation, request, check)
    timeout = _SECONDS_TO_ANSWER + options.get("wait", 0)
    try:
        done = programs.run([programs.require(program), *_UNATTENDED, *destination, far], stdin=stdin, timeout=timeout)
        said, result = tail(done.stderr, 4), wire.read_reply(done.stdout)
    except CrewError as error:
        said, result = error.found, None
    if result is None:
        raise unreachable(record["remote_host"], said)
    row: Result = result["tasks"][0] if "tasks" in result else result
    if row["failed"]:
        failure = CrewError(row["reason"], row["msg"].removesuffix(row["hint"]).strip(), row["hint"])
        failure.exit_status = row["exit_status"]
        failure.facts = {key: row[key] for key in ("refused", "refusals") if key in row}
        raise failure
    return row


def forward(plan: Plan, record: Record, operation: str, options: Options) -> None:
    """Carry a plan out on the secondmate's host, as if here."""
    after = [{**plan.earlier, "actions": [], "warnings": []}] if plan.earlier else None
    row = ask(plan.task, record, operation, {**options, "after": after}, plan.call.check)
    plan.actions += row["actions"]
    plan.warnings += row["warnings"]
    plan.summary = row["summary"]
    plan.facts.update({key: value for key, value in row.items() if key not in _OF_THE_CALL})
