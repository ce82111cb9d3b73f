"""The list of providers, and the choice among them."""

from __future__ import annotations

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import Finding, Refusal, UsageError, choose
from ...home.acquisition import ORCA, TREEHOUSE
from ...home.layout import Home
from ...host import files, programs
from ..project import is_bare

if TYPE_CHECKING:
    from .base import Provider

GIT = "git"
PROJECT_COMMAND = "project-command"
_CLASSES = {
    GIT: "plain.Plain",
    PROJECT_COMMAND: "project_command.ProjectCommand",
    TREEHOUSE: "treehouse.Treehouse",
    ORCA: "orca.Orca",
}
NAMES = tuple(_CLASSES)


def named(name: str) -> type[Provider]:
    if name not in _CLASSES:
        found = f"The task's record names the unknown worktree provider {name!r}"
        raise Refusal(Finding("unknown-provider", found, "Mend the record by hand."))
    module, _, attribute = _CLASSES[name].partition(".")
    provider: type[Provider] = getattr(import_module(f".{module}", __name__), attribute)
    return provider


def command_file(home: Home, project: Path) -> Path:
    """A project goes by the name of its directory, or of a link to it under `projects/`."""
    folder = home.config / "worktree-acquire"
    linked = (name for name in sorted(files.names(folder)) if files.real(home.projects / name) == project)
    return folder / next(linked, project.name)


def chosen(home: Home, project: Path, option: str | None, of_backend: str | None) -> str:
    """A backend that makes its own worktrees leaves no choice."""
    if option and choose("provider", option, NAMES) != of_backend and (of_backend or option == ORCA):
        found = f"The provider {option} does not go with this backend."
        raise UsageError("provider-conflict", found, "Orca is both or neither: choose it as the backend only.")
    if of_backend or option:
        return str(of_backend or option)
    if os.path.lexists(command_file(home, project)):
        return PROJECT_COMMAND
    return TREEHOUSE if programs.find("treehouse") and not is_bare(project) else GIT
