"""What was acquired for a task, kept beside its record so that a retry or a teardown finds it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import CrewError, Finding, Refusal
from ..host import files
from . import record as records
from .layout import Task
from .record import Record

# The phases. Each is written before the step that it names, so a killed run leaves word of how far it got.
ACQUIRING = "acquiring"
FRESHENING = "freshening"
READY = "ready"
REMOVING = "removing"
RETIRING = "retiring"
RESTORING = "restoring"
FINISHED_BY = {REMOVING: "teardown", RETIRING: "teardown", RESTORING: "restore"}

ORCA = "orca"
TREEHOUSE = "treehouse"
# The record keys by which those two know a tree.
ORCA_WORKTREE_KEY = "orca_worktree_id"
LEASE_KEY = "treehouse_lease_id"


class Acquisition(NamedTuple):
    phase: str
    project: str
    provider: str
    worktree: str = ""
    branch: str = ""
    """The task's branch. It need not exist yet, if the provider left HEAD detached."""
    owns_branch: bool = True
    """False if the branch was there before the task; teardown then leaves it."""
    base_branch: str = ""
    base_commit: str = ""
    keys: Mapping[str, str] = {}
    """The provider's own, such as a lease id. While acquiring, what it needs to recover."""
    provided: Mapping[str, str] = {}
    """The fingerprint of each path that the provider put in the tree. Unchanged, those are not work."""
    started: float = 0
    salvage: str = ""
    """The salvage that a teardown has taken, or that a restore came from."""

    def save(self, task: Task) -> Acquisition:
        files.write_json(task.acquired, self._asdict())
        return self

    def record_keys(self) -> dict[str, str]:
        keys = {"worktree": self.worktree, "project": self.project, **self.keys}
        # firstmate knows those two by the absence of this key.
        return keys if self.provider in (TREEHOUSE, ORCA) else {**keys, "worktree_provider": self.provider}

    def require_settled(self, task: Task) -> None:
        verb = FINISHED_BY.get(self.phase)
        if verb:
            found = f"The {verb} of {task.id} was interrupted"
            raise Refusal(Finding("interrupted", found, f"Finish it with `bosun {verb} {task.id}`."))


def stored(task: Task) -> Acquisition | None:
    values = files.read_json(task.acquired)
    with files.damaged_if_malformed(task.acquired):
        return None if values is None else Acquisition(**values)


def load(task: Task, record: Record | None) -> Acquisition | None:
    """The task record has the last word; for a task that firstmate spawned, it has the only one."""
    acquired = stored(task)
    if record is None or records.is_secondmate(record):
        return acquired
    provider = record.get("worktree_provider", TREEHOUSE)
    if record.get("backend") == ORCA:
        provider = f"{provider} on an Orca record" if "worktree_provider" in record else ORCA
    if acquired is None:
        keys = {key: record[key] for key in (ORCA_WORKTREE_KEY, "terminal") if key in record}
        return Acquisition(READY, record["project"], provider, record["worktree"], task.branch, keys=keys)
    return acquired._replace(project=record["project"], worktree=record["worktree"], provider=provider)


def claimants(task: Task, worktree: Path) -> list[str]:
    """The home's other tasks whose worktree is this one, or lies inside it."""
    found = []
    for other in (Task(task.home, name) for name in task.home.task_ids() if name != task.id):
        # Even a damaged record can claim a tree.
        claimed = [value for key, value in records.pairs(files.read(other.meta) or "") if key == "worktree"]
        if not claimed:
            with suppress(CrewError):
                acquired = stored(other)
                claimed = [acquired.worktree] if acquired and acquired.phase != RETIRING else []
        if any(path and "\0" not in path and files.real(path).is_relative_to(worktree) for path in claimed):
            found.append(other.id)
    return found
