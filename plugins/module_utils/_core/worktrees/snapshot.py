"""Saving all of a worktree that exists nowhere else, and putting it back."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..home.salvage import Salvage
from ..host import files
from .contents import Contents
from .git import COMMITTER, Git
from .project import Project

_OBJECT_ID = re.compile(r"\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b")
# The parts of an administrative directory that are not text, or that name objects of another repository.
_OPAQUE = ("index", "sharedindex.", "modules", "reftable", "FETCH_HEAD")
_PRIVATE_REFS = ("refs/worktree", "refs/bisect", "refs/rewritten")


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

    def former_tips(self) -> list[str]:
        logs = ["HEAD"] * bool(self.admin and self.head) + [f"refs/heads/{self.branch}"] * bool(self.tip)
        return list(dict.fromkeys(self.git.lines("rev-list", "--walk-reflogs", *logs, "--"))) if logs else []


class Snapshot(NamedTuple):
    """The part of a salvage's manifest that describes the worktree."""

    admin: str
    head: str | None
    tip: str | None
    on_branch: str
    kept: Sequence[str]
    deleted: Sequence[str]


def take(tree: Worktree, salvage: Salvage) -> Snapshot:
    """Changes nothing in the worktree, so a failure here loses nothing."""
    kept, deleted = [], []
    covered: set[str] = set()
    for name in tree.contents.irreplaceable:
        if covered.intersection(map(str, Path(name).parents)):
            continue
        source = tree.path / name
        # A path is also gone when a link has taken the place of one of its directories.
        if os.path.lexists(source) and files.real(source.parent) == source.parent:
            files.copy(source, salvage.files / name, link=True)
            kept.append(name)
            covered.add(name)
        else:
            deleted.append(name)
    if tree.admin:
        for name in files.names(tree.admin):
            # Git appends to its logs, and a pooled worktree lives on, so only what is never rewritten is linked.
            if not name.endswith(".lock") and name != "locked":
                files.copy(tree.admin / name, salvage.admin / name, link=name in ("index", "modules"))
    _pin(tree, salvage.ref)
    on_branch = tree.git.branch() if tree.admin else tree.branch
    return Snapshot(str(tree.admin or ""), tree.head, tree.tip, on_branch, kept, deleted)


def _pin(tree: Worktree, ref: str) -> None:
    """Make every object that only this worktree refers to reachable from the project's shared refs."""
    git = tree.git.using(**COMMITTER)
    named = {*filter(None, (tree.head, tree.tip)), *tree.former_tips()}
    if tree.admin:
        named.update(git.lines("for-each-ref", "--format=%(objectname)", *_PRIVATE_REFS))
        named.update(_mentioned_in(tree.admin))
        if tree.contents.changed or not tree.path.exists():
            named.update(_staged(git, tree.head))
    for path, admin in tree.project.linked_worktrees().items():
        if path != tree.path and path.is_relative_to(tree.path):
            named.update(_mentioned_in(admin))
    objects = [found for found in git.objects(*sorted(named)) if found]
    commits = [oid for oid, kind in objects if kind == "commit"]
    pins = {f"{ref}/{oid}": oid for oid, kind in objects if kind == "tag"}
    loose = [
        f"{'040000' if kind == 'tree' else '100644'} {kind} {oid}\t{oid}\n"
        for oid, kind in objects
        if kind in ("tree", "blob")
    ]
    if len(commits) == 1 and not loose:
        pins[f"{ref}/keep"] = commits[0]
    else:
        parents = (word for commit in commits for word in ("-p", commit))
        holder = git("mktree", stdin="".join(loose))
        pins[f"{ref}/keep"] = git(
            "commit-tree", "--no-gpg-sign", "-m", f"Salvage of {tree.path.name}", *parents, holder
        )
    tree.project.git("update-ref", "--stdin", stdin="".join(f"update {name} {oid}\n" for name, oid in pins.items()))


def _mentioned_in(admin: Path) -> list[str]:
    """ORIG_HEAD, MERGE_HEAD, an autostash, what a rebase has still to pick, and the like."""
    places = [admin / name for name in files.names(admin) if not name.startswith(_OPAQUE)]
    inner = [Path(entry.path) for place in places if place.is_dir() for entry in files.walk(place)]
    return [oid for path in places + inner if path.is_file() for oid in _OBJECT_ID.findall(files.read(path) or "")]


def _staged(git: Git, head: str | None) -> list[str]:
    if head is None:
        return _OBJECT_ID.findall(git("ls-files", "--stage"))
    listings = (
        ("diff-index", "--cached", "--no-abbrev", head),
        ("ls-files", "--unmerged"),
        ("ls-files", "--resolve-undo"),
    )
    return [oid for listing in listings for oid in _OBJECT_ID.findall(git(*listing))]


def unpin(project: Project, ref: str) -> None:
    project.git("update-ref", "--stdin", stdin=project.git("for-each-ref", "--format=delete %(refname)", ref) + "\n")


def free_admin(project: Project, snapshot: Snapshot, path: Path) -> Path:
    """The administrative directory for a restored tree: the one that it had, unless that has been taken."""
    name = Path(snapshot.admin).name or path.name
    candidates = (project.common / "worktrees" / f"{name}{number or ''}" for number in range(10_000))
    return next(candidate for candidate in candidates if not candidate.exists())


def put_back(project: Project, snapshot: Snapshot, salvage: Salvage, was: Path, path: Path) -> None:
    """Build the tree and its administrative directory out of sight, then move both into place."""
    staged_tree = path.with_name(f".{path.name}.restoring")
    # As deep in the repository as the real one, since it finds the repository by a relative path.
    staged_admin = project.common / "bosun-restoring" / salvage.task.marker
    for leftover in (staged_tree, staged_admin):
        files.remove_tree(leftover)
    staged_tree.mkdir(parents=True)
    git = Git(staged_tree, [f"--git-dir={staged_admin}", f"--work-tree={staged_tree}"])
    if snapshot.admin:
        files.copy(salvage.admin, staged_admin)
    else:
        staged_admin.mkdir(parents=True)
        (staged_admin / "commondir").write_text("../..\n")
        (staged_admin / "HEAD").write_text(f"ref: refs/heads/{snapshot.on_branch}\n")
        git("read-tree", "HEAD")
    git("checkout-index", "--all", "--force", "--index")
    for name in (*snapshot.deleted, *snapshot.kept):
        if files.real((staged_tree / name).parent).is_relative_to(staged_tree):
            files.remove_tree(staged_tree / name)
    for name in snapshot.deleted:
        _remove_empty_parents(staged_tree, name)
    for name in snapshot.kept:
        files.copy(salvage.files / name, staged_tree / name)
    with project.locked():
        admin = free_admin(project, snapshot, path)
        (staged_admin / "gitdir").write_bytes(os.fsencode(f"{path}/.git\n"))
        (staged_tree / ".git").write_bytes(os.fsencode(f"gitdir: {admin}\n"))
        if (was, snapshot.admin) != (path, str(admin)) and (staged_admin / "modules").exists():
            _repoint_submodules((was, staged_tree, path), (Path(snapshot.admin), staged_admin, admin))
        admin.parent.mkdir(exist_ok=True)
        staged_admin.rename(admin)
        if not files.names(staged_admin.parent):
            staged_admin.parent.rmdir()
        staged_tree.rename(path)


def _remove_empty_parents(tree: Path, name: str) -> None:
    for parent in Path(name).parents:
        directory = tree / parent
        if directory == tree or directory.is_symlink() or not directory.is_dir() or files.names(directory):
            return
        directory.rmdir()


def _repoint_submodules(trees: tuple[Path, Path, Path], admins: tuple[Path, Path, Path]) -> None:
    """A submodule and its repository find each other by path. Each triple is where it was, is, and will be."""
    (old_tree, staged_tree, new_tree), (old_admin, staged_admin, new_admin) = trees, admins
    for entry in list(files.walk(staged_tree)):
        link = Path(entry.path)
        if entry.name == ".git" and entry.is_file() and link.parent != staged_tree:
            inside = link.parent.relative_to(staged_tree)
            target = (files.read(link) or "").removeprefix("gitdir:").strip()
            repository = Path(os.path.normpath(old_tree / inside / target))
            if repository.is_relative_to(old_admin):
                module = repository.relative_to(old_admin)
                link.write_bytes(os.fsencode(f"gitdir: {new_admin / module}\n"))
                Git("/")("config", "--file", staged_admin / module / "config", "core.worktree", new_tree / inside)
