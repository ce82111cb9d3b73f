"""The built-in agent: it runs its brief, then each steer in order, as a shell script."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from pathlib import Path

from ..home import brief
from ..home.layout import digest
from ..host import files, programs
from ..inbox.records import Inbox
from ..text import without_styles
from .base import IDLE, UNKNOWN, WORKING, Harness, Launch, Reading, Settings, Start

_PROMPT = "shell agent>"
_RUNNING = "shell agent: running"


class Shell(Harness):
    command_prefixes = ""
    seconds_to_settle = 0

    @classmethod
    def check(cls, settings: Settings) -> None:
        """It needs only the Python that runs this."""

    @classmethod
    def prepare(cls, launch: Launch) -> Start:
        return Start([*programs.bosun_command(), "--run", "harnesses.shell", "resume" if launch.previous else "new"])

    def read(self) -> Reading:
        screen = without_styles(self.endpoint.screen().text)
        _, prompt, typed = screen.rpartition(_PROMPT)
        if prompt and _RUNNING not in typed:
            return Reading(IDLE, typed.strip())
        return Reading(WORKING if screen.strip() else UNKNOWN)


def _run(name: str, script: bytes) -> None:
    import tempfile

    print(f"{_RUNNING} {name}", flush=True)
    # A file without a name keeps the script out of the process list.
    with tempfile.TemporaryFile() as file:
        file.write(script)
        file.seek(0)
        descriptor = file.fileno()
        status = subprocess.call(["/bin/sh", f"/dev/fd/{descriptor}"], stdin=subprocess.DEVNULL, pass_fds=[descriptor])
    if status:
        print(f"\nshell agent: {name} ended with status {status}", flush=True)


def _drain(inbox: Inbox) -> None:
    while waiting := inbox.waiting():
        try:
            _run(waiting[0], inbox.body(waiting[0]))
            inbox.acknowledge(waiting[0])
        except FileNotFoundError:
            continue  # The script, or a person, moved the record.


def main() -> None:
    # A handler, unlike ignoring the signal, is not inherited: C-c ends the running script and not the agent.
    signal.signal(signal.SIGINT, lambda *_: None)
    inbox, resumed = Inbox(Path(os.environ["FM_TASK_INBOX"])), sys.argv[1] == "resume"
    script, briefed = brief.instructions(Path(os.environ["FM_TASK_BRIEF"])), inbox.path / ".briefed"
    if files.read(briefed) != digest(script):
        _run("the brief", os.fsencode(script))
        files.write(briefed, digest(script))
    if resumed:
        _drain(inbox)
    while True:
        print(f"\n{_PROMPT} ", end="", flush=True)
        if not sys.stdin.buffer.readline():
            return
        _drain(inbox)
