"""What makes and removes a worktree."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...home.acquisition import Acquisition
from ...home.layout import Task
from ..base import Base
from ..project import Project


class Tree(NamedTuple):
    path: Path
    keys: Mapping[str, str] = {}
    """Stored with the task and added to its record."""


class Provider(ABC):
    starts_at_base = False
    """Whether it makes the tree at the base by itself, so that there is nothing to freshen."""
    keeps_the_path = False
    """Whether the path stays the provider's after release. A restore then goes elsewhere."""
    ends_processes = False
    """Whether releasing a tree ends every process in it, a person's too."""

    def __init__(self, task: Task, project: Project) -> None:
        self.task = task
        self.project = project

    @classmethod  # noqa: B027
    def check(cls, task: Task, project: Path) -> None:
        """Raise if its program or configuration will not do. The project may not be cloned yet."""

    def foresee(self, base: Base) -> Path | None:
        """Raise if `acquire` is bound to fail, and say where the tree will be, if that is known. Changes nothing."""
        return None

    def notes(self) -> Mapping[str, str]:
        """Stored before `acquire`, for `recover` to go by."""
        return {}

    @abstractmethod
    def acquire(self, base: Base, timeout: float) -> Tree: ...

    @abstractmethod
    def recover(self, notes: Mapping[str, str]) -> Tree | None:
        """The whole tree that a killed `acquire` got, if it got one. Changes nothing."""

    def tidy(self) -> None:  # noqa: B027
        """Remove what an `acquire` left that was killed, failed, or gave a tree that is refused, where that is safe."""

    def leaves_files(self, tree: Path) -> bool:
        """Whether a new tree can hold more than its commit. Looking costs as much as a `git status`."""
        return True

    def furnish(self, tree: Path) -> bool:
        """Finish a tree that is at the base, and say whether that may have added files. May be called again."""
        return False

    def holds(self, acquired: Acquisition) -> bool:
        """Whether the tree is still the task's, where a provider can hand it to somebody else. Changes nothing."""
        return True

    def release(self, acquired: Acquisition, salvaged: Sequence[str]) -> None:
        """Give up a tree, after the guards and the salvage. It may be gone already, or half gone."""
        self.project.remove_worktree(Path(acquired.worktree))
