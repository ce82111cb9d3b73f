"""The terminal programs that an agent can run in."""

from __future__ import annotations

import os
from importlib import import_module

from ..errors import Finding, Refusal, UsageError, choose
from ..home.layout import Home, Task
from ..home.record import Record
from .base import Endpoint

DEFAULT = "tmux"
NAMES = (DEFAULT, "zellij", "herdr", "cmux", "orca")
"""Each is a module in this package, with an `Endpoint` class of the same name, capitalised."""


def named(name: str) -> type[Endpoint]:
    module = import_module(f".{choose('backend', name, NAMES)}", __name__)
    backend: type[Endpoint] = getattr(module, name.capitalize())
    return backend


def chosen(home: Home, option: str | None) -> str:
    return choose("backend", option or os.environ.get("FM_BACKEND") or home.setting("backend") or DEFAULT, NAMES)


def for_worktree(home: Home, option: str | None, provider: str) -> str:
    """The backend of a task that has its worktree. One that makes its own has the name of its provider."""
    maker = provider if provider in NAMES else None
    name = chosen(home, option or maker)
    if named(name).provider != maker:
        found = f"The backend {name} does not go with a directory that came from {provider}."
        hint = "Orca runs agents in its own worktrees, and no other backend does. Choose it for both or neither."
        raise UsageError("provider-conflict", found, hint)
    return name


def endpoint(task: Task, record: Record) -> Endpoint:
    name = record.get("backend") or DEFAULT
    if name not in NAMES:
        raise Refusal(Finding("unknown-backend", f"{task.meta} names the unknown backend {name!r}", "Mend it by hand."))
    return named(name)(task, record)
