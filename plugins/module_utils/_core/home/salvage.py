"""Salvage on disk: `data/.salvage/<id>/<name>/`, private to the user, with a manifest that says what it holds."""

from __future__ import annotations

import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..host import files
from .layout import Home, Task

_ENDINGS = ".ended"
# What firstmate keeps for a task in state/<id>.<name>. Its watcher would go on acting on these.
_OF_FIRSTMATE = (
    *("busy-gen", "busy-state", "turn-ended", "check.sh", "check-trust", "pi-ext.ts", "herdr-presentation"),
    *("pr-poll", "pr-poll-registration", "pr-poll-retirement", "control-relaunch"),
    *("cursor-session", "muse-session", "muse-session-current", "grok-turnend-token", "kimi-turnend-token"),
)


class Salvage:
    def __init__(self, task: Task, name: str) -> None:
        self.task = task
        self.name = name
        self.path = task.home.salvage / task.id / name
        self.files = self.path / "files"
        self.admin = self.path / "admin"
        self.branch_log = self.path / "branch-log"
        self.record = self.path / "record"
        self.manifest_path = self.path / "manifest.json"
        self.ref = f"refs/bosun/salvage/{task.id}/{name}"
        """Where the project pins its commits."""

    @classmethod
    def new(cls, task: Task) -> Salvage:
        """Names sort by age, even if the clock was set back."""
        earlier = every(task.home, task.id)
        number = int(earlier[-1].name.partition("-")[0]) + 1 if earlier else 1
        # The marker keeps two homes' pins apart, and a retry gets the same name, so it replaces its own leftovers.
        return cls(task, f"{number:04d}-{task.marker[:8]}")

    def inner_admin(self, number: int) -> Path:
        return self.path / f"admin-{number}"

    def belongings(self) -> list[tuple[Path, Path]]:
        """What the task has in the home besides its record, each with its place here."""
        task = self.task
        ours = {"inbox": task.inbox, "status": task.status, "relayed": task.relayed}
        theirs = {name: task.home.state / f"{task.id}.{name}" for name in _OF_FIRSTMATE}
        return [(path, self.path / name) for name, path in {**ours, **theirs}.items()]

    def manifest(self) -> dict[str, Any]:
        return files.read_json(self.manifest_path) or {}

    @contextmanager
    def taking(self) -> Iterator[dict[str, Any]]:
        """Fill the folder and the manifest. The salvage exists only once the manifest is written."""
        manifest: dict[str, Any] = {"created": time.time()}
        files.remove_tree(self.path)
        for directory in (self.task.home.salvage, self.path.parent, self.path):
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            yield manifest
            self._sync_copies()
            files.write_json(self.manifest_path, {"bytes": files.size(self.path), **manifest})
        except Exception:
            self.delete()
            raise
        files.sync(self.path.parent)

    def _sync_copies(self) -> None:
        """The originals are about to go. What is under `files` was linked, or synced as it was copied."""
        places = [self.path / name for name in files.names(self.path) if name != self.files.name]
        inner = [Path(entry.path) for place in places if place.is_dir() for entry in files.walk(place)]
        for path in places + inner:
            found = path.lstat()
            if stat.S_ISREG(found.st_mode) and found.st_nlink == 1:
                files.sync(path)

    def delete(self) -> None:
        # The manifest goes first, so that half a salvage is never taken for a whole one.
        self.manifest_path.unlink(missing_ok=True)
        files.remove_tree(self.path)
        with suppress(OSError):
            self.path.parent.rmdir()


def every(home: Home, task_id: str | None = None, whole: bool = True) -> list[Salvage]:
    """A task's salvages or a home's, oldest first for each task; or the halves that a killed run left."""
    found = [
        Salvage(Task(home, owner), name)
        for owner in ([task_id] if task_id else sorted(files.names(home.salvage)))
        for name in sorted(files.names(home.salvage / owner), key=lambda name: (len(name), name))
        if name.partition("-")[0].isdecimal()
    ]
    return [salvage for salvage in found if os.path.exists(salvage.manifest_path) == whole]


def left_by_earlier_task(task: Task, path: Path, started: float) -> bool:
    """`data/<id>/` outlives a teardown. A brief or a report from before one is not that of the id's next task."""
    purged = re.findall(r"^[0-9]+\.[0-9]+$", files.read(task.data / _ENDINGS) or "", re.MULTILINE)
    endings = [*map(float, purged), *(salvage.manifest()["created"] for salvage in every(task.home, task.id))]
    return path.exists() and any(path.stat().st_mtime <= ended <= started for ended in endings)


def remember_ending(task: Task, when: float) -> None:
    """For `left_by_earlier_task`, once the salvage that told it has been purged."""
    if task.data.is_dir():
        files.append_line(task.data / _ENDINGS, f"{when:f}")
