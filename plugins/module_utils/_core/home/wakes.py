"""The wake queue, `state/.wake-queue`: what a person, or firstmate's supervisor, should look at."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from typing import NamedTuple

from ..errors import CrewError, as_crew_error
from ..host import files, programs
from ..text import one_line, tail
from . import locks
from .layout import Home

_SECONDS_TO_NOTIFY = 10


class Wake(NamedTuple):
    epoch: int
    seq: int
    kind: str
    key: str
    payload: str


def _parse(row: str) -> Wake | None:
    match = re.fullmatch(r"([0-9]{1,18})\t([0-9]{1,18})\t([^\t]*)\t([^\t]*)\t(.*)", row)
    return Wake(int(match[1]), int(match[2]), match[3], match[4], match[5]) if match else None


class Queue:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.path = home.state / ".wake-queue"
        self._lock = home.state / ".wake-queue.lock"

    def _rows(self) -> list[str]:
        return [row for row in (files.read(self.path) or "").split("\n") if row]

    def read(self) -> list[Wake]:
        return [wake for wake in map(_parse, self._rows()) if wake]

    def append(self, kind: str, key: str, payload: str) -> list[str]:
        """Queue a wake and tell the notifier, unless the same one is queued already. Returns warnings."""
        fields = (one_line(kind), one_line(key), one_line(payload))
        with locks.held(self._lock):
            queued = self.read()
            if any(wake[2:] == fields for wake in queued):
                return []
            self._mark_downtime()
            counter = self.home.state / ".wake-queue.seq"
            last = (files.read(counter) or "").strip()
            seq = max([int(last) if last.isdecimal() else 0, *(wake.seq for wake in queued)]) + 1
            files.write(counter, f"{seq}\n")
            wake = Wake(int(time.time()), seq, *fields)
            files.append_line(self.path, "\t".join(map(str, wake)))
        return self._notify(wake)

    def clear(self, unwanted: Callable[[Wake], bool]) -> None:
        with locks.held(self._lock):
            kept = (row for row in self._rows() if not ((wake := _parse(row)) and unwanted(wake)))
            files.write(self.path, "".join(f"{row}\n" for row in kept))

    def _mark_downtime(self) -> None:
        """firstmate's supervisor reads the queue when it finds this marker."""
        marker = self.home.state / ".watcher-down"
        with locks.held(self.home.state / ".watcher-down.lock"):
            kept = re.fullmatch(r"(pending|announced):[^:]*:(\S+)\s*", files.read(marker) or "")
            fresh = ("pending", f"{os.getpid()}.{int(time.time())}.{os.urandom(4).hex()}")
            status, generation = kept.groups() if kept else fresh
            files.write(marker, f"{status}:downtime:{generation}\n")

    def _notify(self, wake: Wake) -> list[str]:
        # A remote secondmate's own wakes go to its parent, which notifies.
        try:
            command = None if self.home.parent_route else self.home.setting("wake-command")
            if command is None:
                return []
            environment = {
                **programs.inherited_environment(),
                "FM_HOME": str(self.home.root),
                "BOSUN_WAKE": wake.payload,
                "BOSUN_WAKE_KIND": wake.kind,
                "BOSUN_WAKE_KEY": wake.key,
            }
            argv = ["/bin/sh", "-c", command, "wake-command", wake.payload]
            stdin = f"{wake.payload}\n"
            done = programs.run(argv, cwd=self.home.root, env=environment, stdin=stdin, timeout=_SECONDS_TO_NOTIFY)
        except (CrewError, OSError) as error:
            return [f"config/wake-command did not run: {as_crew_error(error)}"]
        return [f"config/wake-command ended with {done.returncode}: {tail(done.stderr)}"] if done.returncode else []
