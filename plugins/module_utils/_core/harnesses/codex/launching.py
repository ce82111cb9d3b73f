"""Starting the app server and the thread that the terminal interface then attaches to."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from ...errors import CrewError
from ...host import files
from .. import notes
from ..base import Launch, Start
from ..handshake import not_started
from ..launcher import TERMINAL_VARIABLES
from ..program import first_prompt
from . import config
from .client import Client, Json, Rejected, connected
from .server import Server

SOCKET_KEY = "bosun_codex_socket"
SERVER_KEY = "bosun_codex_server"
"""The record key of the server's process, as `<pid> <start time>`."""
THREAD_KEY = "bosun_codex_thread"


def _tell(client: Client, thread: str, text: str) -> None:
    """Add to the conversation without starting a turn. This also makes Codex store the thread's settings."""
    message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    client.call("thread/inject_items", threadId=thread, items=[message])


def _resume_thread(client: Client, launch: Launch, overrides: Json, approvals: object) -> str | None:
    """The thread that the last launch ended on, if Codex still has it."""
    previous = launch.previous or {}
    last = notes.of_launch(launch.task, previous).get("thread") or previous.get(THREAD_KEY)
    if not last:
        return None
    try:
        client.call("thread/read", threadId=last)
    except Rejected:
        return None
    resumed = client.call("thread/resume", threadId=last, config=overrides, approvalPolicy=approvals, excludeTurns=True)
    thread = str(resumed["thread"]["id"])
    _tell(client, thread, "Your last session ended here.")
    return thread


def _new_thread(client: Client, launch: Launch, overrides: Json) -> str:
    # It works where the server does. Given that directory by name, Codex would mark it as trusted without asking.
    thread = str(client.call("thread/start", config=overrides)["thread"]["id"])
    client.call("thread/name/set", threadId=thread, name=f"fm-{launch.task.id}")
    _tell(client, thread, launch.brief.read_text("utf-8", "replace"))
    return thread


def _link_ledger(launch: Launch) -> Path | None:
    """Give the status file a second name in the inbox.

    Codex's Linux sandbox fails every command if a writable root is a file, and the file's own directory holds the
    inboxes of the other tasks.
    """
    link = launch.task.inbox / ".status"
    files.remove(link)
    try:
        os.link(launch.ledger, link)
    except OSError:
        return None  # Codex then asks before it writes there.
    return link


def start(program: str, launch: Launch, added: Mapping[str, str]) -> Start:
    # The agent's commands are the server's children, and it is in no terminal.
    given = {**launch.settings.environment, **added, "PWD": str(launch.directory)}
    environment = {name: value for name, value in given.items() if name not in TERMINAL_VARIABLES}

    # Only a server can tell us the user's configuration, and ours must be known when the lasting one starts, so that
    # it holds after `/new` too. That one then loads the thread only when the terminal attaches.
    first = Server(program, launch, environment, {})
    try:
        with connected(str(first.socket)) as client:
            users = client.call("config/read", cwd=str(launch.directory))["config"]
            overrides = config.overrides(launch, users)
            resumed = _resume_thread(client, launch, overrides, config.approval_policy(launch, users))
            thread = resumed or _new_thread(client, launch, overrides)
    except CrewError as error:
        raise not_started(error.found) from None
    finally:
        first.stop()

    prompt = first_prompt(launch, resumed=bool(resumed))
    if config.is_sandboxed(overrides) and (link := _link_ledger(launch)):
        prompt += f" Append your status to {link}: that is your status file, by a name that your sandbox can write to."
        environment["FM_TASK_STATUS"] = str(link)
    server = Server(program, launch, environment, overrides)
    return Start(
        [program, "resume", "--remote", f"unix://{server.socket}", "-C", str(launch.directory), thread, prompt],
        keys={
            SOCKET_KEY: str(server.socket),
            SERVER_KEY: f"{server.process.pid} {server.process.started}",
            THREAD_KEY: thread,
        },
    )
