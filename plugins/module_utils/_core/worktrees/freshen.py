"""Bringing a worktree that a provider has just handed over to the base, without dropping anything."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import Finding, Refusal
from ..home.acquisition import Acquisition
from ..host import programs
from ..text import tail
from . import contents
from .base import Base
from .git import Git
from .project import Project

_KEPT = "All of it was kept. Deal with it, then spawn again, or tear the task down."
# File times come from a coarser clock than time.time().
_CLOCK_SLACK = 0.02


def left_by_provider(tree: Path, since: float) -> dict[str, str]:
    """What the provider itself left uncommitted. Anything older was there before, and is somebody's work."""
    paths = [path for _, path in contents.status(tree) if _last_change(tree / path) >= since - _CLOCK_SLACK]
    return {path: contents.fingerprint(tree / path) for path in paths}


def _last_change(path: Path) -> float:
    """A deletion shows in the directory above."""
    return path.lstat().st_ctime if os.path.lexists(path) else _last_change(path.parent)


def _keepers(project: Project, base: Base, branch: str, is_new: bool) -> list[str]:
    """The refs that a tree's commits may be left to. A provider can start from any of them, stale or not."""
    refs = project.git.lines("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes", "refs/tags")
    if not branch:
        return refs
    upstream = [f"refs/remotes/{project.remote}/{name}" for name in (base.branch, base.default, "HEAD")]
    # A branch that was there before is somebody's, and must not be moved off work that another happens to share.
    local = [ref for ref in refs if ref.startswith("refs/heads/")] if is_new else [f"refs/heads/{base.default}"]
    return sorted({*upstream, *local}.intersection(refs) - {f"refs/heads/{branch}"})


def must_move(project: Project, acquired: Acquisition, base: Base) -> bool:
    """Whether the tree is not at the base. Refuses if moving it would drop anything. Changes nothing."""
    tree = Path(acquired.worktree)
    git = Git(tree)
    branch, head = git.branch(), git("rev-parse", "HEAD")
    if branch and branch == base.default:
        found = f"{tree} is on the default branch, {branch}"
        raise Refusal(Finding("default-branch", found, "Have the provider make a branch for the task, or detach."))
    if head == base.commit:
        return False
    keepers = _keepers(project, base, branch, acquired.owns_branch)
    findings = []
    # The base may not have been fetched yet.
    if commits := git.beyond([head], [*filter(None, git.commits(base.commit)), *keepers], "--oneline"):
        findings.append(Finding("unlanded-commits", f"{tree} came with commits of its own", _KEPT, commits))
    tracked = [path for state, path in contents.status(tree) if state != "??"]
    if edits := contents.not_provided(tree, tracked, acquired.provided):
        findings.append(Finding("uncommitted-changes", f"{tree} came with changes", _KEPT, edits))
    if findings:
        raise Refusal(*findings)
    return True


def move(tree: Path, base: Base, marker: str) -> None:
    git = Git(tree, env={programs.TASK_MARKER: marker})
    branch = git.branch()
    where = ("-B", branch) if branch else ("--detach",)
    moved = git.attempt("checkout", "--quiet", "--no-overwrite-ignore", *where, base.commit, "--")
    if moved.status:
        found = f"{tree} could not be brought to {base.commit[:12]}: {tail(moved.err)}"
        raise Refusal(Finding("uncommitted-changes", found, _KEPT))
    if (tree / ".gitmodules").exists():
        # Those that the provider checked out would otherwise stay behind, and look like the task's changes.
        git("submodule", "--quiet", "update", "--recursive")
