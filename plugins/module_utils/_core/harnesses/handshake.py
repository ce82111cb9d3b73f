"""The spawn's side of the conversation with the launcher."""

from __future__ import annotations

import marshal
import re
import socket
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from ..errors import CrewError
from ..host import processes
from ..host.processes import Process

_SECONDS_TO_ANSWER = 30

# What agents tell the commands that they run. An agent that inherits these takes itself for part of its caller.
_CALLERS_VARIABLES = "|".join(
    (
        "AI_AGENT|CLAUDECODE|CLAUDE_(PID|EFFORT)",
        "CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SESSION_(ID|ATTENDED)|(CHILD|MESSAGING|STARTER|PERSONS)_.*)",
        "CODEX_(CI|VERSION|SANDBOX.*|(THREAD|SESSION|TOOL_CALL)_ID)",
        "OPENCODE(_PID)?",
        "PI_(CODING_AGENT|SESSION_(ID|FILE)|PROVIDER|MODEL|REASONING_LEVEL)",
        "GROK_AGENT|CURSOR_(AGENT|INVOKED_AS)",
    )
)


def without_caller(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if not re.fullmatch(_CALLERS_VARIABLES, name)}


def not_started(found: str) -> CrewError:
    return CrewError("agent-not-started", f"The agent did not start: {found}", "Mend that, then spawn it again.")


class Handshake(ExitStack):
    def __init__(self, temp: Path) -> None:
        super().__init__()
        self._path = path = temp / "launch.sock"
        path.unlink(missing_ok=True)
        self._listener = self.enter_context(socket.socket(socket.AF_UNIX))
        self._listener.bind(str(path))
        self.callback(path.unlink, missing_ok=True)
        self._listener.listen()
        self._listener.settimeout(_SECONDS_TO_ANSWER)
        self.argv = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py")), str(path)]

    def await_launcher(self) -> Process:
        """The process that is going to be the agent."""
        try:
            self._launcher = self.enter_context(self._listener.accept()[0])
            self._path.unlink()
            self._launcher.settimeout(_SECONDS_TO_ANSWER)
            self._replies = self.enter_context(self._launcher.makefile("rb"))
            process = processes.table.get(int(self._replies.readline()))
        except (OSError, ValueError):
            process = None
        if process is None:
            raise not_started("its terminal did not run the launcher.")
        return process

    def become(self, directory: Path, argv: Sequence[str], environment: Mapping[str, str]) -> None:
        self._launcher.sendall(marshal.dumps((str(directory), list(argv), dict(environment))))
        self._launcher.shutdown(socket.SHUT_WR)
        if failure := self._replies.read():
            raise not_started(f"{failure.decode()}.")
