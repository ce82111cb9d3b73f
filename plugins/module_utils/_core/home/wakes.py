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

    def append(self, kind: str, key: str, payload: str) -> Wake | None:
        """Queue a wake, unless the same one is queued already."""
        fields = (one_line(kind), one_line(key), one_line(payload))
        with locks.held(self._lock):
            queued = self.read()
            if any(wake[2:] == fields for wake in queued):
                return None
            self._mark_downtime()
            counter = self.home.state / ".wake-queue.seq"
            last = (files.read(counter) or "").strip()
            seq = max([int(last) if last.isdecimal() else 0, *(wake.seq for wake in queued)]) + 1
            files.write(counter, f"{seq}\n")
            wake = Wake(int(time.time()), seq, *fields)
            files.append_line(self.path, "\t".join(map(str, wake)))
        return wake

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

    def notify(self, wake: Wake) -> str | None:
        """Run `config/wake-command`. Its failure is returned, and queued too, since the watcher has nobody to tell."""
        try:
            failure = self._run_notifier(wake)
        except (CrewError, OSError) as error:
            failure = as_crew_error(error).found
        if not failure:
            return None
        warning = f"config/wake-command failed: {failure}"
        self.append("check", "wake-command", warning)
        return warning

    def _run_notifier(self, wake: Wake) -> str | None:
        # A remote secondmate's own wakes go to its parent, which notifies.
        script = None if self.home.parent_route else files.read_lines(self.home.config / "wake-command")
        if not script:
            return None
        environment = {
            **programs.inherited_environment(),
            "FM_HOME": str(self.home.root),
            "BOSUN_WAKE": wake.payload,
            "BOSUN_WAKE_KIND": wake.kind,
            "BOSUN_WAKE_KEY": wake.key,
        }
        argv = ["/bin/sh", "-c", "\n".join(script), "wake-command", wake.payload]
        stdin = f"{wake.payload}\n"
        done = programs.run(argv, cwd=self.home.root, env=environment, stdin=stdin, timeout=_SECONDS_TO_NOTIFY)
        return f"status {done.returncode}. {tail(done.stderr, 2)}" if done.returncode else None
