"""A project: the repository that tasks take their worktrees from."""

from __future__ import annotations

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from ..errors import CrewError, Finding, Refusal, UsageError
from ..home.layout import Home, storable
from ..host import files
from ..text import tail, without_credentials
from .git import Git


def is_url(project: str) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.-]*://|[\w.@-]+:(?!:)", project)) and not os.path.exists(project)


def locate(home: Home, project: str) -> Path:
    """Where a path, a name under `projects/` or a URL is, or will be once it is cloned."""
    if is_url(project):
        name = re.split(r"[/:]", project.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
        if not name or name.startswith("."):
            raise UsageError(
                "invalid-project", "The URL does not end in a project's name.", "Clone it, and give the path."
            )
        return storable(files.real(home.projects / name))
    named = home.projects / project
    by_name = "/" not in project and project not in (".", "..") and (named.exists() or not os.path.exists(project))
    return storable(files.real(named if by_name else os.path.expanduser(project)))


def is_bare(project: Path) -> bool:
    return (project / "HEAD").is_file() and not (project / ".git").exists()


@contextmanager
def _exclusively(directory: Path) -> Iterator[None]:
    # A lock on the directory itself leaves no file behind, and ends with its holder.
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def clone(url: str, path: Path) -> None:
    with _exclusively(path.parent):
        if not path.exists():
            staged = path.with_name(f".{path.name}.cloning")
            files.remove_tree(staged)
            Git(path.parent)("clone", "--quiet", "--origin=origin", "--", url, staged)
            staged.rename(path)


class Project:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.git = Git(path)
        found = self.git.attempt("rev-parse", "--git-common-dir", "--show-prefix")
        common, _, prefix = found.out.partition("\n")
        self.common = files.real(path / common)
        if found.status or prefix.strip() or not (self.common == path or (path / ".git").exists()):
            said = f" ({tail(found.err, 4)})" if "dubious" in found.err else ""
            raise CrewError(
                "not-a-repository",
                f"{path} is not the top of a git repository{said}.",
                "Give the path of a clone, a name under the home's projects/, or a URL.",
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Git fails when two commands fetch, or add or remove worktrees, at once. This holds across homes."""
        with _exclusively(self.common):
            yield

    @cached_property
    def remotes(self) -> list[str]:
        return self.git.lines("remote")

    @property
    def remote(self) -> str | None:
        """The remote that tasks start from."""
        if "origin" in self.remotes:
            return "origin"
        if len(self.remotes) > 1:
            raise CrewError("ambiguous-remote", f"{self.path} has several remotes.", "Name the main one origin.")
        return next(iter(self.remotes), None)

    def require_clone_of(self, url: str) -> None:
        def bare(address: str) -> str:
            return without_credentials(address).strip().rstrip("/").removesuffix(".git").removeprefix("file://")

        if bare(self.git.attempt("config", "--get", "remote.origin.url").out) != bare(url):
            found = f"{self.path} is not a clone of {without_credentials(url)}"
            raise Refusal(Finding("project-conflict", found, "Clone it under another name, and give that."))

    def linked_worktrees(self) -> dict[Path, Path]:
        """Each registered worktree's real path, with its administrative directory. The tree itself may be gone."""
        found = {}
        for name in files.names(self.common / "worktrees"):
            admin = self.common / "worktrees" / name
            if link := (files.read(admin / "gitdir") or "").removesuffix("\n"):
                found[files.real((admin / link).parent)] = admin
        return found

    def checkout_of(self, branch: str) -> Path | None:
        """The worktree that is on this branch."""
        path = self.git("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")
        return files.real(path) if path.strip() else None

    def branches(self, under: str = "") -> list[str]:
        return self.git.lines("for-each-ref", "--format=%(refname:lstrip=2)", f"refs/heads/{under}")

    def remove_worktree(self, path: Path) -> None:
        """Unregister and delete one worktree. Never `git worktree prune`, which would take other people's too."""
        remove = ("worktree", "remove", "--force", "--force", path)
        with self.locked():
            first = self.git.attempt(*remove) if path in self.linked_worktrees() else None
            # Git gives up on read-only directories, and on a tree that a killed removal left without its `.git`.
            if first is None or re.search("failed to delete|validation failed", first.err):
                files.remove_tree(path)
            if path in self.linked_worktrees():
                self.git(*remove)

    def delete_branch(self, branch: str, tip: str) -> None:
        """Delete a branch, if it is still at this commit."""
        with self.locked():
            self.git("update-ref", "-d", f"refs/heads/{branch}", tip)
            if f'[branch "{branch}"]' in (files.read(self.common / "config") or ""):
                self.git.attempt("config", "--remove-section", f"branch.{branch}")
