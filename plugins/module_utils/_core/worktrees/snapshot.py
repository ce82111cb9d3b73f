"""Saving all of a worktree that exists nowhere else."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..home.acquisition import Acquisition
from ..home.salvage import Salvage
from ..host import files
from . import contents, pins
from .contents import Contents
from .git import Git
from .project import Project

_ONLY_MOVED = re.compile(r"(checkout|reset|branch):|.*: Fast-forward$|[^:]*\((start|abort)\)")


class Worktree(NamedTuple):
    """A task's worktree as it was found. A person may have deleted the tree, or its registration too."""

    project: Project
    path: Path
    admin: Path | None
    head: str | None
    branch: str
    tip: str | None
    """Of the task's branch, which HEAD need not be on."""
    contents: Contents

    @property
    def git(self) -> Git:
        return Git(self.project.path, [f"--git-dir={self.admin}"]) if self.admin else self.project.git

    def reflog(self) -> list[tuple[str, str]]:
        """Each commit that HEAD or the branch has been at, and how it got there."""
        logs = ["HEAD"] * bool(self.admin and self.head) + [f"refs/heads/{self.branch}"] * bool(self.tip)
        listing = ("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", *logs, "--")
        entries = (line.partition(" ") for line in (self.git.lines(*listing) if logs else ()))
        return [(commit, how) for commit, _, how in entries]

    def made_here(self) -> list[str]:
        """The commits that the task made, as against those that it only visited."""
        return list(dict.fromkeys(commit for commit, how in self.reflog() if how and not _ONLY_MOVED.match(how)))


class Snapshot(NamedTuple):
    """The part of a salvage's manifest that describes the worktree."""

    admin: str
    head: str | None
    tip: str | None
    on_branch: str
    kept: Sequence[str]
    deleted: Sequence[str] = ()
    dropped: Sequence[str] = ()
    whole: bool = False
    """Whether `kept` is the whole tree, so that nothing is to be checked out."""
    directories: Mapping[str, int] = {}
    """The mode of each directory that is empty, or above something that was kept."""
    inner_worktrees: Sequence[str] = ()
    """The project's other worktrees that lay inside this one."""
    branch_settings: Sequence[Sequence[str]] = ()


def described_by(salvage: Salvage) -> tuple[Acquisition, Snapshot]:
    manifest = salvage.manifest()
    with files.damaged_if_malformed(salvage.manifest_path):
        return Acquisition(**manifest["acquisition"]), Snapshot(**manifest["snapshot"])


def take(tree: Worktree, salvage: Salvage) -> Snapshot:
    """Changes nothing in the worktree, so a failure here loses nothing."""
    # A tree that was deleted by hand comes back as its index has it.
    kept, deleted = _keep_files(tree, salvage) if tree.path.is_dir() else ([], [])
    named = [*filter(None, (tree.head, tree.tip)), *(commit for commit, _ in tree.reflog())]
    inner = {}
    if tree.admin:
        _keep_admin(tree.admin, salvage.admin)
        named += pins.named_by(tree.project, tree.admin, staged=bool(tree.contents.changed or tree.contents.whole))
        linked = tree.project.linked_worktrees().items()
        inner = {str(path.relative_to(tree.path)): admin for path, admin in linked if tree.path in path.parents}
    for number, admin in enumerate(inner.values()):
        _keep_admin(admin, salvage.inner_admin(number))
        named += pins.named_by(tree.project, admin)
    if tree.tip and (log := branch_log(tree.project, tree.branch)).is_file():
        files.copy(log, salvage.branch_log)
    pins.pin(tree.project, salvage.ref, named)
    above = _with_parents([*tree.contents.empty, *map(os.path.dirname, kept)])
    return Snapshot(
        str(tree.admin or ""),
        tree.head,
        tree.tip,
        tree.git.branch() if tree.admin else tree.branch,
        kept,
        deleted,
        tree.contents.rebuildable,
        tree.contents.whole,
        {name: stat.S_IMODE((tree.path / name).stat().st_mode) for name in sorted(above)},
        list(inner),
        _branch_settings(tree.project, tree.branch),
    )


def _keep_files(tree: Worktree, salvage: Salvage) -> tuple[list[str], list[str]]:
    """Returns the paths that were kept, and the tracked ones that had been deleted."""
    kept, deleted = [], []
    covered: set[str] = set()
    for name in tree.contents.irreplaceable:
        if not covered.isdisjoint(_with_parents([name])):
            continue
        if _is_there(tree.path, name):
            files.copy(tree.path / name, salvage.files / name, link=True)
            kept.append(name)
            covered.add(name)
        else:
            deleted.append(name)
    return kept, deleted


def _is_there(tree: Path, name: str) -> bool:
    """A path is also gone when a link has taken the place of one of its directories."""
    path = tree / name
    return os.path.lexists(path) and files.real(path.parent) == path.parent


def _with_parents(names: Iterable[str]) -> set[str]:
    found = set()
    for name in names:
        while name and name not in found:
            found.add(name)
            name = os.path.dirname(name)
    return found


def _keep_admin(admin: Path, place: Path) -> None:
    for name in files.names(admin):
        # Git appends to its logs, and a pooled worktree lives on, so only what is never rewritten is linked.
        if not name.endswith(".lock") and name != "locked":
            files.copy(admin / name, place / name, link=name in ("index", "modules"))


def branch_log(project: Project, branch: str) -> Path:
    return project.common / "logs" / "refs" / "heads" / branch


def _branch_settings(project: Project, branch: str) -> list[list[str]]:
    """Such as its upstream. They are deleted with the branch."""
    if f'[branch "{branch}"]' not in (files.read(project.common / "config") or ""):
        return []
    settings = (entry.partition("\n") for entry in project.git.fields("config", "--local", "--list", "-z"))
    return [[key, value] for key, _, value in settings if key.rpartition(".")[0] == f"branch.{branch}"]


def covers(project: Project, taken: Snapshot, salvage: Salvage, tree: Path) -> bool:
    """Whether what is left of a tree, after a removal that stopped part way, is all in its salvage or its commit."""
    suspects = {*contents.unlike_index(tree, project.common, salvage.admin / "index"), *taken.kept}
    dropped = set(taken.dropped)
    for top in (name for name in suspects if name not in dropped and _is_there(tree, name)):
        is_directory = stat.S_ISDIR((tree / top).lstat().st_mode)
        below = (entry.path for entry in files.walk(tree / top) if not entry.is_dir(follow_symlinks=False))
        for name in (os.path.relpath(path, tree) for path in below) if is_directory else [top]:
            same = contents.fingerprint(tree / name) == contents.fingerprint(salvage.files / name)
            if not same and dropped.isdisjoint(_with_parents([name])):
                return False
    return True
