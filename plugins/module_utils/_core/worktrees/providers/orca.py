"""Orca, which makes the worktrees of the tasks that run in it, and removes them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...backends import orca, titles
from ...backends.client import Reply
from ...errors import Finding, Refusal
from ...home.acquisition import ORCA_WORKTREE_KEY, Acquisition
from ...home.layout import Task
from ...host import files
from ..base import Base
from ..git import Git
from . import command_file
from .base import Provider, Tree

_SECONDS_TO_REMOVE = 300
_MEND = "Nothing was touched. Mend the task's record by hand."


def _tree(worktree: Reply) -> Tree:
    return Tree(files.real(worktree["path"].text), {ORCA_WORKTREE_KEY: worktree["id"].text})


class Orca(Provider):
    keeps_the_path = True
    ends_processes = True

    @classmethod
    def check(cls, task: Task, project: Path) -> None:
        file = command_file(task.home, project)
        if os.path.lexists(file):
            found = f"Orca makes its own worktrees, and cannot use the project's command in {file}"
            raise Refusal(Finding("provider-conflict", found, "Choose another backend, or remove that file."))
        orca.Orca.check()

    @property
    def _comment(self) -> str:
        """Orca may alter a name, and another home may use the same one. This finds the tree of a killed run."""
        return f"bosun task {self.task.id} ({self.task.marker[:16]})"

    def _known_repo(self) -> Reply | None:
        return orca.find("repo", "show", f"--repo=path:{self.project.path}")

    def acquire(self, base: Base, timeout: float) -> Tree:
        with self.project.locked():
            repo = (self._known_repo() or orca.call("repo", "add", f"--path={self.project.path}"))["repo"]
            created = orca.call(
                "worktree",
                "create",
                f"--repo=id:{repo['id'].text}",
                f"--name={titles.plain(self.task)}",
                f"--base-branch={base.commit}",
                f"--comment={self._comment}",
                "--no-parent",
                "--setup=skip",
                timeout=timeout,
            )
        return _tree(created["worktree"])

    def recover(self, notes: Mapping[str, str]) -> Tree | None:
        known = self._known_repo()
        if known is None:
            return None
        worktrees = orca.listed("worktree", f"--repo=id:{known['repo']['id'].text}")
        return next((_tree(each) for each in worktrees if each.get("comment") == self._comment), None)

    def furnish(self, tree: Path) -> bool:
        # Orca opens a shell in a new worktree, which teardown would take for a person's.
        if made := self.recover({}):
            for terminal in orca.terminals(made.keys[ORCA_WORKTREE_KEY]):
                orca.close(terminal)
        return False

    def _selector(self, acquired: Acquisition) -> str | None:
        """The option that names the task's tree to Orca, or None if Orca has forgotten it."""
        if not acquired.keys.get(ORCA_WORKTREE_KEY):
            raise Refusal(Finding("invalid-record", f"{self.task.meta} has no {ORCA_WORKTREE_KEY}", _MEND))
        selector = f"--worktree=id:{acquired.keys[ORCA_WORKTREE_KEY]}"
        shown = orca.find("worktree", "show", selector)
        if shown and (path := _tree(shown["worktree"]).path) != files.real(acquired.worktree):
            found = f"The Orca worktree that {self.task.id} records is {path}, not {acquired.worktree}"
            raise Refusal(Finding("invalid-record", found, _MEND))
        return selector if shown else None

    def holds(self, acquired: Acquisition) -> bool:
        """Orca hands no tree on. It is asked now so that a teardown which it would fail never begins."""
        self._selector(acquired)
        return True

    def release(self, acquired: Acquisition, salvaged: Sequence[str]) -> None:
        if selector := self._selector(acquired):
            # Orca deletes whichever branch is checked out, and that need not be the task's own.
            admin = self.project.linked_worktrees().get(Path(acquired.worktree))
            if admin and (head := Git(admin).commits("HEAD")[0]):
                Git(admin)("update-ref", "--no-deref", "HEAD", head)
            with self.project.locked():
                orca.call("worktree", "rm", selector, "--force", timeout=_SECONDS_TO_REMOVE)
        super().release(acquired, salvaged)
