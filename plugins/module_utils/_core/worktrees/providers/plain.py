"""Plain git: a worktree under the home, on the branch `fm/<id>`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from ...errors import CrewError, Finding, Refusal
from ...host import files, programs
from ..base import Base
from ..git import Git
from .base import Provider, Tree

# The attributes that can make a file differ from its commit as soon as it is checked out.
_CONVERSIONS = r"\s(text(?!=auto)|eol=|crlf|filter=|ident|working-tree-encoding=)"


class Plain(Provider):
    starts_at_base = True

    @property
    def _path(self) -> Path:
        return files.real(self.task.home.worktrees) / self.task.id

    def foresee(self, base: Base) -> Path:
        if os.path.lexists(self._path) or self._path in self.project.linked_worktrees():
            found = f"{self._path} exists, or is a worktree of {self.project.path}"
            raise Refusal(
                Finding("target-exists", found, "Move it away or `git worktree remove` it, or use another id.")
            )
        branch = self.task.branch
        for other in self.project.branches(branch.partition("/")[0]):
            if other == branch and self._is_in_use(base):
                found = f"The branch {branch} exists, and is checked out or has commits that the base lacks"
            elif branch.startswith(f"{other}/") or other.startswith(f"{branch}/"):
                found = f"Git cannot have the branch {branch} beside {other}"
            else:
                continue
            raise Refusal(Finding("branch-exists", found, "Rename or delete it, or use another id."))
        return self._path

    def _is_in_use(self, base: Base) -> bool:
        git, branch = self.project.git, self.task.branch
        tracking = f"refs/remotes/{self.project.remote}/{base.branch}"
        tip, *known = git.commits(f"refs/heads/{branch}", base.commit, tracking)
        return bool(tip and (self.project.checkout_of(branch) or not git.holds([*filter(None, known)], tip)))

    def acquire(self, base: Base, timeout: float) -> Tree:
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        # Starting from a commit sets no upstream, so git writes no configuration and needs no lock on it.
        add = ("worktree", "add", "--quiet", "-B", self.task.branch, self._path, base.commit)
        try:
            with self.project.locked():
                # What a hook leaves running in the tree is the task's.
                self.project.git.using(**{programs.TASK_MARKER: self.task.marker})("-c", "checkout.workers=0", *add)
        except CrewError:
            # After a failed hook or filter, git leaves the tree or the branch. Nobody has been in it yet.
            self._discard()
            raise
        return Tree(self._path)

    def recover(self, notes: Mapping[str, str]) -> Tree | None:
        admin = self.project.linked_worktrees().get(self._path)
        # Git keeps a worktree locked until its checkout is complete.
        whole = admin and self._path.is_dir() and not (admin / "locked").exists()
        return Tree(self._path) if whole else None

    def tidy(self) -> None:
        if self._path in self.project.linked_worktrees() or not files.names(self._path):
            self._discard()

    def _discard(self) -> None:
        self.project.remove_worktree(self._path)
        branch = self.task.branch
        (tip,) = self.project.git.commits(f"refs/heads/{branch}")
        if tip and not self.project.checkout_of(branch):
            elsewhere = self.project.git.lines("for-each-ref", "--format=%(refname)", "--contains", tip)
            if len(elsewhere) > 1:
                self.project.delete_branch(branch, tip)

    def leaves_files(self, tree: Path) -> bool:
        hook = self.project.path / self.project.git("rev-parse", "--git-path", "hooks/post-checkout")
        return hook.exists() or bool(re.search(_CONVERSIONS, files.read(tree / ".gitattributes") or ""))

    def furnish(self, tree: Path) -> bool:
        if (tree / ".gitmodules").exists():
            git = Git(tree)
            with self.project.locked():
                git("submodule", "--quiet", "init")
            git("submodule", "--quiet", "update", "--init", "--recursive")
        if patterns := files.read_lines(self.project.path / ".worktreeinclude"):
            self._copy_included(patterns, tree)
        # The base need not ignore all that the primary checkout does.
        return bool(patterns)

    def _copy_included(self, patterns: list[str], tree: Path) -> None:
        """Copy the primary checkout's files that match, and that git ignores."""
        excludes = [f"--exclude={pattern}" for pattern in patterns if not pattern.startswith("#")]
        matching = self.project.git.fields("ls-files", "-z", "--others", "--ignored", *excludes) if excludes else []
        ignored = self.project.git.attempt("check-ignore", "-z", "--stdin", stdin="\0".join(matching)).out
        for name in ignored.split("\0"):
            target = tree / name
            # A name that ends in a slash is another repository. A link in the tree must not lead a copy out of it.
            if (
                name
                and not name.endswith("/")
                and not os.path.lexists(target)
                and files.real(target).is_relative_to(tree)
            ):
                files.copy(self.project.path / name, target)
