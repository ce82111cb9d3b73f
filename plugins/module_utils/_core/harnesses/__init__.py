"""The agent programs that we know how to run."""

from __future__ import annotations

from importlib import import_module

from ..errors import UsageError, choose
from ..home.record import Record
from ..host import programs
from .base import Harness

COMMAND_KEY = "bosun_command"

# Each harness, and where its class is in this package. They are imported on use, to keep every command's start short.
_CLASSES = {
    "claude": "claude.Claude",
    "codex": "codex.harness.Codex",
    "opencode": "opencode.Opencode",
    "pi": "pi.Pi",
    "grok": "untried.Grok",
    "cursor": "untried.Cursor",
    "kimi": "untried.Kimi",
    "muse": "untried.Muse",
    "shell": "shell.Shell",
}
NAMES = tuple(_CLASSES)
_ANY_COMMAND = "command.Command"


def named(name: str | None) -> type[Harness]:
    """The harness of that name, or with None, the one that runs any command."""
    module, _, attribute = (_CLASSES[choose("harness", name, NAMES)] if name else _ANY_COMMAND).rpartition(".")
    harness: type[Harness] = getattr(import_module(f".{module}", __name__), attribute)
    return harness


def recorded(record: Record) -> type[Harness]:
    """A command whose program we know, such as `claude --verbose`, is read and rung as that program."""
    name = record.get("harness")
    return named(name if name in NAMES and not (name == "shell" and COMMAND_KEY in record) else None)


def installed() -> list[str]:
    return [name for name in NAMES if named(name).program and programs.find(named(name).program)]


def none_chosen() -> UsageError:
    return UsageError(
        "no-harness",
        f"No agent was chosen (found on PATH: {', '.join(installed()) or 'none'}).",
        "Give a harness or a command, or write a harness's name in config/crew-harness; `shell` needs no account.",
    )
