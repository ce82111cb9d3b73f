"""What each verb does: it turns its flags into the steps that the matching role takes. Each returns the exit status."""

from __future__ import annotations

import os
import shlex
import signal
import sys
from typing import Any

from .. import api
from ..api import Step
from ..errors import CrewError, UsageError
from ..home.layout import Home
from ..host.files import LARGEST_INPUT
from ..operations import watcher
from . import output
from .session import Results, Session

_SECONDS_TO_WAIT = 600


def _read(name: str) -> bytes:
    """One byte more than the limit is enough for the operation to refuse it."""
    try:
        with open(0 if name == "-" else name, "rb") as file:
            return file.read(LARGEST_INPUT + 1)
    except OSError as error:
        raise UsageError("unreadable-file", f"{name} cannot be read: {error.strerror}.", "Check the path.") from None


def _text(session: Session, name: str) -> dict[str, str | None]:
    file = getattr(session.given, f"{name}_file")
    return {name: getattr(session.given, name) if file is None else _read(file).decode(errors="surrogateescape")}


def _agent(session: Session) -> dict[str, Any]:
    variables = {}
    for name, assigned, value in (word.partition("=") for word in session.given.env or ()):
        if not assigned and name not in os.environ:
            raise UsageError("invalid-env", f"The variable {name} is not set.", "Set it, or give NAME=VALUE.")
        variables[name] = value if assigned else os.environ[name]
    names = ("harness", "command", "model", "effort", "bypass_permissions", *watcher.OPTIONS)
    return session.options(*names, env=variables or None)


def _outlive_the_terminal() -> None:
    """An agent may tear itself down, or relaunch itself. A handler, unlike ignoring, is not inherited."""
    signal.signal(signal.SIGHUP, lambda *_: None)


def spawn(session: Session) -> int:
    session.choose_host()
    tasks = session.given.ids
    launch = {**_agent(session), **session.options("kind", "mode", "backend", tasks=tasks), **_text(session, "brief")}
    return session.carry_out(
        ("agent_launch", {**launch, "state": "checked"}),
        (
            "worktree_acquire",
            session.options("project", "base", "provider", "backend", "timeout", "fetch", tasks=tasks),
        ),
        ("agent_launch", launch),
    )


def relaunch(session: Session) -> int:
    session.choose_host(session.given.ids)
    _outlive_the_terminal()
    return session.carry_out(("agent_launch", {**_agent(session), "tasks": session.given.ids, "state": "restarted"}))


def send(session: Session) -> int:
    given = session.given
    if sum(value is not None for value in (given.text, given.file, given.key)) != 1:
        raise UsageError("usage", "Give one of TEXT, --file and --key.", "See `bosun send --help`.")
    session.choose_host([given.id])
    target = {"endpoint" if ":" in given.id or given.id.startswith("%") else "task": given.id}
    typing = session.options("text", "key", "resolve_keys", **target)
    if given.key or "endpoint" in target:
        if given.file:
            raise UsageError("usage", "A file goes to a task's inbox, and is never typed.", "Give the task's id.")
        return session.carry_out(("terminal_input", typing))
    message_id = os.urandom(8).hex() if given.message_id is None else given.message_id
    content = os.fsencode(given.text) if given.file is None else _read(given.file)
    wait = _SECONDS_TO_WAIT if given.wait and given.timeout is None else given.timeout
    steps: list[Step] = [
        ("inbox_enqueue", session.options("resolve_keys", content=content, message_id=message_id, **target)),
        ("doorbell_ring", session.options(*watcher.OPTIONS, wait=wait, **target)),
    ]
    may_be_typed = (given.text or "").startswith(("/", "$"))
    if may_be_typed:
        steps.insert(0, ("terminal_input", {**typing, "only_if_command": True}))
    try:
        results = session.with_progress(*steps)
    except KeyboardInterrupt:
        output.complain(output.in_doubt(_retry(session, message_id), may_be_typed))
        raise
    for result in results.values():
        if result["failed"] and result.get("unreachable"):
            result.update(message_id=message_id, retry=_retry(session, message_id), may_be_typed=may_be_typed)
        elif result.get("typed") and (wait or given.message_id):
            result["warnings"].append(f"{given.id}: it was typed as a command and not stored; a file is always a steer")
    return session.report(results)


def _retry(session: Session, message_id: str) -> str:
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    added = ["--message-id", message_id] if session.given.message_id is None else []
    return shlex.join(["bosun", *words[:end], *added, *words[end:]])


def ring(session: Session) -> int:
    if session.given.ids:
        session.choose_host(session.given.ids)
    return session.carry_out(
        ("doorbell_ring", session.options("force", *watcher.OPTIONS, tasks=session.given.ids or None))
    )


def dnd(session: Session) -> int:
    session.choose_host([session.given.id])
    on = session.given.state == "on"
    return session.carry_out(("doorbell_ring", session.options(task=session.given.id, dnd=on, watch=False)))


def watch(session: Session) -> int:
    from ..operations.watching import Watcher

    options = session.options("grace", "attempts")
    if session.given.once or session.given.check:
        return session.carry_out(("home_supervise", options))
    if session.is_remote:
        raise UsageError("usage", "Another host runs its own watcher.", "Add --once, or start it with `bosun ring`.")
    home = Home.named(session.given.home)
    home.require()

    def report(row: dict[str, Any]) -> None:
        session.report({"": {**row, "tasks": [row], "summary": [f"{row['id']}: {row['summary']}"]}})

    claim = watcher.claim(home)
    if claim is not None:
        Watcher(options, claim, report).run()
    summary = "a watcher is running already" if claim is None else "no task is left to watch"
    return session.report({"": {"changed": False, "failed": False, "summary": [summary]}})


def wakes(session: Session) -> int:
    if session.given.clear:
        return session.carry_out(("home_supervise", session.options(clear_wakes=True, tasks=[])))
    results = session.with_progress(("crew_info", session.options(tasks=[])))
    for result in results.values():
        if not result["failed"]:
            result["summary"] = [f"{wake['seq']}: {wake['payload']}" for wake in result["wakes"]] or ["no wakes"]
    return session.report(results)


def teardown(session: Session) -> int:
    session.choose_host(session.given.ids)
    _outlive_the_terminal()
    return session.carry_out(("guarded_teardown", session.options("force", "rebuildable", tasks=session.given.ids)))


def restore(session: Session) -> int:
    session.choose_host()
    return session.carry_out(("salvage_restore", session.options("salvage", tasks=session.given.ids)))


def purge(session: Session) -> int:
    if session.given.ids:
        session.choose_host()
    return session.carry_out(
        ("salvage_purge", session.options("older_than", "salvage", tasks=session.given.ids or None))
    )


def status(session: Session) -> int:
    if session.given.id:
        session.choose_host([session.given.id])
    step = ("crew_info", session.options(task=session.given.id))
    if session.given.json and not session.given.watch:
        return session.carry_out(step)
    from . import status_view

    return status_view.keep_live(session, step) if session.given.watch else status_view.show(session, step)


def _terminal(session: Session, **options: Any) -> Results:
    session.choose_host([session.given.id])
    return session.with_progress(("terminal_info", session.options(task=session.given.id, **options)))


def peek(session: Session) -> int:
    results = _terminal(session, lines=session.given.lines)
    for result in results.values():
        if not result["failed"] and not session.given.json:
            result["summary"] = [result["screen"]]
    return session.report(results)


def attach(session: Session) -> int:
    results = _terminal(session, inside=None if session.is_remote else os.environ.get("TMUX"))
    if output.exit_status(results):
        return session.report(results)
    result = next(iter(results.values()))
    command = result["attach"]
    if not command:
        raise CrewError("cannot-attach", "Its backend has no command to attach.", f"Open {result['window']} in it.")
    for program, *destination in filter(None, (result.get("ssh_route"), result.get("ssh"))):
        command = [program, "-t", *destination, shlex.join(command)]
    if session.given.json:
        return session.report({"": {**result, "attach": command}})
    # tmux refuses to nest, even on another server, while it sees this variable.
    unwanted = "TMUX" if "attach-session" in command else ""
    return os.execvpe(command[0], command, {name: value for name, value in os.environ.items() if name != unwanted})


def secondmate(session: Session) -> int:
    check, host = session.given.check, session.host_over_ssh()
    entry = session.options("path", "projects", "summary", "scope", *watcher.OPTIONS, task=session.given.id, host=host)
    planned = api.call("secondmate_entry", {**entry, "state": "planned"}, check)
    if planned["failed"]:
        return session.report({"": planned})
    options = {**_agent(session), **session.options("backend"), **_text(session, "charter"), "after": planned["tasks"]}
    del options["home"]
    (made,) = session.with_progress(("secondmate_home", options)).values()
    if made["failed"]:
        return session.report({"": made})
    registered = api.call("secondmate_entry", {**entry, "ssh": made.get("ssh"), "after": made["tasks"]}, check)
    return session.report({"": api.merged([planned, made, registered])})


def doctor(session: Session) -> int:
    results = session.with_progress(("host_info", session.options()))
    return session.report(results) or int(not all(result["healthy"] for result in results.values()))


def completion(session: Session) -> int:
    session.require_installation()
    import argcomplete

    script = argcomplete.shellcode(["bosun"], shell=session.given.shell)
    return session.report({"": {"changed": False, "failed": False, "summary": [script]}})
