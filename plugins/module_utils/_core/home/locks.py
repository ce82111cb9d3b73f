"""firstmate's lock protocol: a symlink to a directory that holds the owner's pid.

It is not flock, and a regular file at a lock's path would wedge firstmate.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import CrewError
from ..host import files, processes, programs

_SECONDS_TO_WRITE_A_PID = 2


@contextmanager
def held(path: Path, timeout: float | None = None) -> Iterator[None]:
    if timeout is None:
        timeout = programs.number_from_environment("FM_TASK_INBOX_LOCK_WAIT_SECS", 5)
    lock = _Lock(path)
    try:
        if not processes.wait_until(lock.take, timeout, longest_pause=0.01):
            holder = _pid_in(path)
            raise CrewError(
                "lock-timeout",
                f"{path} was still held{f' by process {holder}' if holder else ''} after {timeout:g} s.",
                "Run this again once its holder has finished.",
            )
        lock.sweep()
        yield
    finally:
        lock.release()


def is_held(path: Path) -> bool:
    return path.is_symlink() and not _stale(path)


def remnants(path: Path) -> list[str]:
    """What a killed holder of this lock left behind. Taking the lock clears it."""
    return [name for name in files.names(path.parent) if name.startswith(path.name) and _stale(path.with_name(name))]


class _Lock:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.steal_path = path.with_name(f"{path.name}.steal")
        self.owner: Path | None = None

    def take(self) -> bool:
        if self._link():
            if not os.path.lexists(self.steal_path):
                return True
            if not _stale(self.steal_path):
                self.release()
                return False
            # A breaker was killed. Breaking its lock in turn clears the way.
            with self._stealing() as stealing:
                if not stealing:
                    self.release()
                return stealing
        if not _stale(self.path):
            return False
        with self._stealing() as stealing:
            if stealing and _stale(self.path):
                _discard(self.path)
                return self._link()
        return False

    @contextmanager
    def _stealing(self) -> Iterator[bool]:
        steal = _Lock(self.steal_path)
        try:
            yield steal.take()
        finally:
            steal.release()

    def _link(self) -> bool:
        if self.owner is None:
            # The name tells an abandoned directory from a live one before it has a pid, and after the pid is reused.
            myself = processes.table.get(os.getpid())
            stamp = f"{os.getpid()}_{myself.started if myself else ''}_{os.urandom(3).hex()}"
            self.owner = self.path.with_name(f"{self.path.name}.owner.{stamp}")
            self.owner.mkdir(mode=0o700)
            (self.owner / "pid").write_text(f"{os.getpid()}\n")
        try:
            os.symlink(self.owner, self.path)
        except FileExistsError:
            return False
        return True

    def sweep(self) -> None:
        for name in files.names(self.path.parent):
            if name.startswith(self.path.name) and ".owner." in name and name != getattr(self.owner, "name", ""):
                other = self.path.with_name(name)
                if _stale(other):
                    _remove_directory(other)

    def release(self) -> None:
        if self.owner is None:
            return
        with suppress(OSError):
            if os.readlink(self.path) == str(self.owner):
                self.path.unlink()
        _remove_directory(self.owner)
        self.owner = None


def _pid_in(directory: Path) -> int | None:
    text = (files.read(directory / "pid") or "").strip()
    return int(text) if text.isascii() and text.isdigit() else None


def _stale(path: Path) -> bool:
    """Whether the owner of a lock, or of an owner directory, is gone."""
    try:
        name = os.readlink(path) if path.is_symlink() else path.name
        stamp = name.rpartition(".owner.")[2].split("_") if ".owner." in name else []
        if len(stamp) == 3 and stamp[0].isdigit():
            # The owner may have let go and ended since the link was read, and another taken its place.
            gone = not processes.running(int(stamp[0]), stamp[1])
            return gone and (not path.is_symlink() or os.readlink(path) == name)
        pid = _pid_in(path)
        if pid is not None:
            return processes.table.get(pid) is None and _pid_in(path) == pid
        return time.time() - path.lstat().st_mtime >= _SECONDS_TO_WRITE_A_PID
    except OSError:
        return False


def _discard(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        _remove_directory(path)
    else:
        path.unlink(missing_ok=True)


def _remove_directory(directory: Path) -> None:
    # Besides the pid, a losing `ln -s` can have left a link in it.
    with suppress(OSError):
        for name in files.names(directory):
            (directory / name).unlink()
        directory.rmdir()
