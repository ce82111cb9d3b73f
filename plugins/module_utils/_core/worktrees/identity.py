"""Proof that a path is one task's own linked worktree. Nothing overrides it."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import Finding, Refusal
from ..home import acquisition
from ..home.layout import Task
from ..home.mate import MARKER
from ..host import files
from .git import Git
from .project import Project

_MEND = "Nothing was touched. Correct the task's record, or what makes its worktree."


def prove(task: Task, project: Project, path: Path, may_be_gone: bool = False) -> Path | None:
    """Return the worktree's administrative directory; None if both it and the tree are gone."""
    admin = project.linked_worktrees().get(path)
    findings = []
    if path in (project.path, project.common, project.common.parent):
        findings.append(Finding("primary-checkout", f"{path} is the project's primary checkout", _MEND))
    elif os.path.lexists(path) or not may_be_gone:
        answer = Git(path).attempt("rev-parse", "--show-toplevel", "--absolute-git-dir").out.split("\n")[:-1]
        if admin is None or [files.real(line) for line in answer] != [path, files.real(admin)]:
            hint = f"If it lost its .git file, run `git worktree repair` in {project.path}." if admin else _MEND
            findings.append(Finding("not-a-worktree", f"{path} is not the top of a worktree of {project.path}", hint))
    if task.home.root.is_relative_to(path) or _is_home(path):
        findings.append(Finding("is-a-home", f"{path} is, or holds, a home", _MEND))
    if path != project.path and project.common.is_relative_to(path):
        findings.append(Finding("primary-checkout", f"{path} holds the project itself", _MEND))
    if others := acquisition.claimants(task, path):
        findings.append(Finding("claimed", f"{path} is, or holds, the worktree of another task", _MEND, others))
    if findings:
        raise Refusal(*findings)
    return admin


def _is_home(path: Path) -> bool:
    has_tasks = (path / "data").is_dir() and any(name.endswith(".meta") for name in files.names(path / "state"))
    return (path / MARKER).exists() or (has_tasks and (path / "projects").is_dir())
