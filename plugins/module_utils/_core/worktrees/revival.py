"""Putting a salvaged worktree back."""

from __future__ import annotations

import itertools
import os
from pathlib import Path

from ..home.salvage import Salvage
from ..host import files
from .git import Git
from .project import Project
from .snapshot import Snapshot, branch_log


def create_branch(project: Project, name: str, commit: str) -> None:
    project.git("update-ref", f"refs/heads/{name}", commit, "")


def recreate_own_branch(project: Project, name: str, snapshot: Snapshot, salvage: Salvage) -> None:
    """With its settings and its reflog."""
    with project.locked():
        project.git.attempt("config", "--remove-section", f"branch.{name}")
        for key, value in snapshot.branch_settings:
            project.git("config", "--add", key, value)
    create_branch(project, name, str(snapshot.tip))
    if salvage.branch_log.exists():
        files.copy(salvage.branch_log, branch_log(project, name))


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
        _new_admin(project, staged_admin)
        git("symbolic-ref", "HEAD", f"refs/heads/{snapshot.on_branch}")
        git("read-tree", "HEAD")
    if not snapshot.whole:
        git("-c", "checkout.workers=0", "checkout-index", "--all", "--force")
    _lay_over(staged_tree, snapshot, salvage)
    # Only to spare each later `git status` from reading every file.
    git.attempt("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
    with project.locked():
        for number, name in enumerate(snapshot.inner_worktrees):
            if (staged_tree / name / ".git").is_file():
                _register_inner(project, salvage.inner_admin(number), (was / name, staged_tree / name, path / name))
        admin = _free_admin(project, Path(snapshot.admin).name or path.name)
        _connect(staged_tree, path, staged_admin, admin)
        if (was, snapshot.admin) != (path, str(admin)) and (staged_admin / "modules").exists():
            _repoint_submodules((was, staged_tree, path), (Path(snapshot.admin), staged_admin, admin))
        admin.parent.mkdir(exist_ok=True)
        staged_admin.rename(admin)
        if not files.names(staged_admin.parent):
            staged_admin.parent.rmdir()
        staged_tree.rename(path)


def _new_admin(project: Project, admin: Path) -> None:
    admin.mkdir(parents=True)
    (admin / "commondir").write_text("../..\n")
    (admin / "HEAD").write_text("ref: refs/heads/unset\n")
    if (project.common / "reftable").exists():
        (admin / "reftable").mkdir()


def _lay_over(tree: Path, snapshot: Snapshot, salvage: Salvage) -> None:
    """Turn a checkout of the index into the tree as it was."""
    for name in (*snapshot.deleted, *snapshot.kept):
        if files.real((tree / name).parent).is_relative_to(tree):
            files.remove_tree(tree / name)
    for name in snapshot.deleted:
        _remove_empty_parents(tree, name)
    for name in snapshot.kept:
        files.copy(salvage.files / name, tree / name)
    for name, mode in sorted(snapshot.directories.items(), reverse=True):
        (tree / name).mkdir(parents=True, exist_ok=True)
        (tree / name).chmod(mode)


def _free_admin(project: Project, name: str) -> Path:
    """The administrative directory of this name, unless that has been taken."""
    candidates = (project.common / "worktrees" / f"{name}{number or ''}" for number in itertools.count())
    return next(candidate for candidate in candidates if not candidate.exists())


def _connect(staged_tree: Path, tree: Path, staged_admin: Path, admin: Path) -> None:
    (staged_admin / "gitdir").write_bytes(os.fsencode(f"{tree}/.git\n"))
    (staged_tree / ".git").write_bytes(os.fsencode(f"gitdir: {admin}\n"))


def _register_inner(project: Project, saved: Path, trees: tuple[Path, Path, Path]) -> None:
    """For a worktree inside the task's, which may have been pruned. The triple is where it was, is, and will be."""
    old_tree, staged_tree, new_tree = trees
    linked = project.linked_worktrees()
    admin = linked.get(new_tree) or (None if old_tree.exists() else linked.get(old_tree))
    if admin is None:
        admin = _free_admin(project, new_tree.name)
        files.copy(saved, admin)
    _connect(staged_tree, new_tree, admin, admin)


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
