"""The app server's process, and what it leaves on disk."""

from __future__ import annotations

import hashlib
import json
import os
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...host import files, processes
from ...text import tail
from ..base import Launch
from ..handshake import not_started

_SECONDS_TO_LISTEN = 30
_SECONDS_TO_EXIT = 5


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _flags(config: Mapping[str, object]) -> list[str]:
    """These lie over the user's configuration, for one process."""
    return [word for key, value in config.items() for word in ("-c", f"{key}={_toml(value)}")]


def remove_socket(path: Path) -> None:
    """Codex makes the path a link to a socket in a directory of its own, with a lock file that it never removes."""
    name = hashlib.sha256(os.fsencode(files.real(path.parent) / path.name)).hexdigest()
    target = Path("/tmp", f"codex-daemon-{os.geteuid()}", name)
    for leftover in (path, target, target.with_suffix(".lock")):
        with suppress(OSError):
            leftover.unlink()


class Server:
    """It listens once this is made. It has a session of its own, since it outlives the spawn."""

    def __init__(self, program: str, launch: Launch, environment: Mapping[str, str], config: Mapping[str, object]):
        self.socket = launch.temp / "codex.sock"
        log = launch.temp / "codex.log"
        remove_socket(self.socket)
        with open(log, "wb") as output:
            self._child = subprocess.Popen(
                [program, "app-server", *_flags(config), "--listen", f"unix://{self.socket}"],
                cwd=launch.directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        processes.wait_until(lambda: self.socket.exists() or self._child.poll() is not None, _SECONDS_TO_LISTEN, 0.01)
        process = processes.table.get(self._child.pid)
        if process is None or not self.socket.exists():
            self.stop()
            raise not_started(f"Codex's app server did not come up.\n{tail(files.read(log) or '')}\n")
        self.process = process

    def stop(self) -> None:
        if self._child.poll() is None:
            self._child.terminate()
            try:
                self._child.wait(_SECONDS_TO_EXIT)
            except subprocess.TimeoutExpired:
                os.killpg(self._child.pid, signal.SIGKILL)
                self._child.wait()
        remove_socket(self.socket)
