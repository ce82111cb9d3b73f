"""Bringing a worktree that a provider has just handed over to the base, without dropping anything."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from ..errors import Finding, Refusal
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
    return path.lstat().st_ctime if os.path.lexists(path) else 0


def freshen(project: Project, tree: Path, base: Base, provided: Mapping[str, str]) -> bool:
    """Returns whether the tree had to move."""
    git = Git(tree)
    branch, head = git.branch(), git("rev-parse", "HEAD")
    if branch and branch == base.default:
        found = f"{tree} is on the default branch, {branch}"
        raise Refusal(Finding("default-branch", found, "Have the provider make a branch for the task, or detach."))
    if head == base.commit:
        return False
    # A provider may start from the primary checkout's branch. Commits that another branch has are not dropped.
    others = [f"refs/heads/{name}" for name in project.branches() if name != branch]
    tracking = [commit for commit in git.commits(f"refs/remotes/{project.remote}/{base.default}") if commit]
    findings = []
    if commits := git.beyond([head], [base.commit, *others, *tracking], "--oneline"):
        findings.append(Finding("unlanded-commits", f"{tree} came with commits of its own", _KEPT, commits))
    tracked = [path for state, path in contents.status(tree) if state != "??"]
    if edits := contents.not_provided(tree, tracked, provided):
        findings.append(Finding("uncommitted-changes", f"{tree} came with changes", _KEPT, edits))
    if findings:
        raise Refusal(*findings)
    where = ("-B", branch) if branch else ("--detach",)
    moved = git.attempt("checkout", "--quiet", "--no-overwrite-ignore", *where, base.commit, "--")
    if moved.status:
        found = f"{tree} could not be brought to {base.commit[:12]}: {tail(moved.err)}"
        raise Refusal(Finding("uncommitted-changes", found, _KEPT))
    return True
