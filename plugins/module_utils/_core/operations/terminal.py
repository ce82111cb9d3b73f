"""Looking at an agent's terminal, and typing into it.

`describe` takes lines (of history) and inside (the asker's value of TMUX).
`type_input` takes endpoint in place of a task, text or key, and only_if_command with resolve_keys.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from ..backends.base import KEYS, Presence
from ..errors import CrewError, Finding, Refusal, UsageError, choose
from ..harnesses import recorded
from ..harnesses.agent import Agent
from ..harnesses.base import WAITING
from ..home import gate
from ..home import record as records
from ..home.layout import Task
from ..home.record import Record
from ..inbox import replies
from ..text import printable, without_styles
from . import remote
from .enqueue import expecting_reply
from .plan import Call, Plan, Result

_LONGEST_TEXT = 64 * 1024


def describe(call: Call) -> Result:
    return call.for_each(_describe, call.entries())


def _describe(plan: Plan) -> None:
    record = records.require(plan.task)
    if records.is_remote(record):
        remote.forward(plan, record, "terminal_info", plan.passed_on("lines"))
        plan.facts["ssh_route"] = remote.ssh(plan.task, record)
        return
    agent = Agent(plan.task, record)
    if agent.look.presence is Presence.UNKNOWN:
        raise CrewError("terminal-unknown", f"Its terminal could not be checked: {agent.look.detail}", "")
    if agent.look.presence not in (Presence.OPEN, Presence.EXITED):
        raise agent.endpoint.lost()
    screen = agent.endpoint.screen(max(0, plan.options.get("lines", 0))).text
    plan.facts.update(window=record["window"], screen=without_styles(screen).rstrip(), attach=[])
    with suppress(CrewError):
        plan.facts["attach"] = agent.endpoint.attach_command(plan.options.get("inside", ""))
    plan.summary = record["window"]


def type_input(call: Call) -> Result:
    gate.refuse_validation_agents()
    if "key" in call.options and "text" in call.options:
        raise UsageError("invalid-input", "Both a key and text were given.", "Give one.")
    return call.for_each(_type, [{"id": call.options["endpoint"]}] if "endpoint" in call.options else call.entries())


def is_command(text: str, prefixes: str) -> bool:
    """`/compact` is a harness's own command. `/etc/hosts is wrong` and `/tmp is full` start with paths."""
    match = re.fullmatch(r"([/$][A-Za-z][\w:-]*)(?:[ \t][^\n]*)?\n?", text)
    return bool(match and text[0] in prefixes and not (text[0] == "/" and os.path.lexists(match[1])))


def _target(plan: Plan) -> tuple[Task, Record]:
    if "endpoint" not in plan.options:
        return plan.task, records.require(plan.task)
    for task in (Task(plan.home, task_id) for task_id in plan.home.launched_ids()):
        with suppress(CrewError):
            record = records.require(task)
            if record["window"] == plan.id and not records.is_secondmate(record):
                return task, record
    return Task(plan.home, "endpoint"), {"window": plan.id}


def _type(plan: Plan) -> None:
    task, record = _target(plan)
    key, text = plan.options.get("key"), plan.entry.get("message", plan.options.get("text", ""))
    explicit = key or "endpoint" in plan.options or not plan.options.get("only_if_command")
    if not explicit and not (isinstance(text, str) and is_command(text, recorded(record).command_prefixes)):
        plan.facts["typed"] = False
        return
    if plan.options.get("resolve_keys"):
        raise UsageError("invalid-input", "Typed input cannot resolve a decision.", "Send an ordinary message.")
    if key:
        _deliver(plan, task, record, choose("key", key, KEYS), "")
    elif not str(text).strip() or len(str(text)) > _LONGEST_TEXT:
        raise UsageError("invalid-input", "The text is empty, or over 64 KiB.", "Give a key, or a line to type.")
    elif records.is_secondmate(record) and not plan.home.parent_route:
        body, once = printable(str(text)).strip().encode(), os.urandom(8).hex()
        with expecting_reply(plan, record, body, once):
            _deliver(plan, task, record, None, replies.marked(body, replies.correlation(task, body, once)).decode())
    else:
        _deliver(plan, task, record, None, printable(str(text)).strip())
    plan.facts["typed"] = True


def _deliver(plan: Plan, task: Task, record: Record, key: str | None, text: str) -> None:
    if records.is_remote(record):
        remote.forward(plan, record, "terminal_input", {"key": key} if key else {"text": text})
        return
    agent = Agent(task, record)
    if "worktree" not in record:
        if agent.look.presence is not Presence.OPEN:
            raise CrewError("unknown-endpoint", f"No open tmux pane is exactly {plan.id}.", "Give SESSION:WINDOW.")
    elif trouble := agent.trouble():
        hint = f"Nothing was typed. See `bosun status {task.id}`."
        raise CrewError(f"agent-{trouble.state}", f"The agent is {trouble.state}: {trouble.detail}.", hint)
    if text:
        reading = agent.harness.read()
        if reading.state == WAITING or reading.draft:
            what = "dialog" if reading.state == WAITING else "draft"
            raise Refusal(Finding(what, f"The agent's terminal shows a {what}", f"See `bosun peek {task.id}`."))
        plan.do(f"type {len(text)} characters", agent.endpoint.paste, text)
    plan.do(f"press {key or 'Enter'}", agent.endpoint.press, key or "Enter")
    plan.summary = f"pressed {key}" if key else "typed"
