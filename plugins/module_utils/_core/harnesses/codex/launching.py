"""Starting the app server and the thread that the terminal interface then attaches to."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...host import files
from .. import notes
from ..base import Launch, Start
from ..handshake import without_caller
from ..launcher import TERMINAL_VARIABLES
from ..program import first_prompt
from . import config
from .client import Client, Rejected, connected
from .server import Server, flags

SOCKET_KEY = "bosun_codex_socket"
SERVER_KEY = "bosun_codex_server"
"""The record key of the server's process, as `<pid> <start time>`."""
THREAD_KEY = "bosun_codex_thread"


def _last_thread(client: Client, launch: Launch) -> str | None:
    """The thread that the last launch ended on, if Codex still has it."""
    if launch.previous is None:
        return None
    noted = notes.of_launch(launch.task, launch.previous).get("thread")
    if thread := noted or launch.previous.get(THREAD_KEY):
        with suppress(Rejected):
            return str(client.call("thread/read", threadId=thread)["thread"]["id"])
    return None


def _new_thread(client: Client, launch: Launch) -> str:
    thread = str(client.call("thread/start", cwd=str(launch.directory))["thread"]["id"])
    client.call("thread/name/set", threadId=thread, name=f"fm-{launch.task.id}")
    content = [{"type": "input_text", "text": launch.brief.read_text("utf-8", "replace")}]
    client.call("thread/inject_items", threadId=thread, items=[{"type": "message", "role": "user", "content": content}])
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
    given = without_caller({**launch.settings.environment, **added, "PWD": str(launch.directory)})
    environment = {name: value for name, value in given.items() if name not in TERMINAL_VARIABLES}

    # Only a server can tell us the user's configuration, and ours has to be known when a server starts.
    first = Server(program, launch, environment, config.basic(launch.settings))
    try:
        with connected(str(first.socket)) as client:
            users = client.call("config/read", cwd=str(launch.directory))["config"]
            trust, sandbox = config.trust(launch, users), config.sandbox(launch, users)
            resumed = _last_thread(client, launch)
            # A thread that is made before the person has answered the trust dialog would stay read-only.
            thread = resumed or (_new_thread(client, launch) if trust else None)
    finally:
        first.stop()

    prompt = first_prompt(launch, resumed=bool(resumed))
    if sandbox and (link := _link_ledger(launch)):
        prompt += f" Append your status to {link}: that is your status file, by a name that your sandbox can write to."
        environment["FM_TASK_STATUS"] = str(link)
    server = Server(program, launch, environment, {**config.basic(launch.settings), **trust, **sandbox})
    keys = {SOCKET_KEY: str(server.socket), SERVER_KEY: f"{server.process.pid} {server.process.started}"}
    attach = ["--remote", f"unix://{server.socket}", "-C", str(launch.directory), *flags(config.model(launch.settings))]
    if thread is None:
        return Start([program, *attach, prompt], keys=keys)
    return Start([program, "resume", *attach, thread, prompt], keys={**keys, THREAD_KEY: thread})
