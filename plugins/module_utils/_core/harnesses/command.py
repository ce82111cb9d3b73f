"""Any command as an agent. It runs as given, and of its screen only a plain dialog is recognised."""

from __future__ import annotations

import os
import re
import shlex

from ..errors import UsageError
from ..host import programs
from . import NAMES, named, screens
from .base import UNKNOWN, WAITING, Harness, Launch, Reading, Settings, Start

_SHELL_SYNTAX = r"[|&;<>()$`\\*?\[\]{}~#!\n]"
_WRAPPERS = ("exec", "env", "command", "nice", "nohup", "time", "timeout", "caffeinate", "sudo", "npx", "bunx")
_ROWS_OF_A_DIALOG = 8


def _words(command: str) -> list[str]:
    """The command's first word and what follows, without leading assignments."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        # Only a shell can split this, as when a here-document has an apostrophe in it.
        words = command.split()
    while words and re.match(r"\w+=", words[0]):
        del words[0]
    return words


def base_name(command: str) -> str:
    """The program that a command runs. An agent that we know counts wherever it is run, as in `cd web && exec claude`.

    Otherwise its dialogs would go unseen, and a doorbell's Enter would answer one.
    """
    agents = {named(name).program: name for name in NAMES if named(name).program}
    for words in filter(None, map(_words, re.split(r"[;&|(\n]", command))):
        for word in words if words[0] in _WRAPPERS else words[:1]:
            if os.path.basename(word) in agents:
                return agents[os.path.basename(word)]
    name = os.path.basename(next((word for word in _words(command) if word != "exec"), ""))
    return name if re.fullmatch(r"[\w.+-]+", name) else "sh"


class Command(Harness):
    seconds_to_settle = 0.5

    @classmethod
    def check(cls, settings: Settings) -> None:
        command = settings.command or ""
        words = _words(command)
        if not words:
            raise UsageError("invalid-command", "The command names no program.", "Give the program to run.")
        first, path = words[0], settings.environment.get("PATH")
        # A relative path is in a worktree that may not exist yet, and only a shell can judge its own syntax.
        unknowable = (
            re.search(_SHELL_SYNTAX, first) or ("/" in first and not os.path.isabs(first)) or "PATH=" in command
        )
        if unknowable or programs.find(first, path):
            return
        if "/" in first or programs.run(["/bin/sh", "-c", 'command -v "$1"', "sh", first]).returncode:
            programs.require(first, "Install it, or correct the command.", path)

    @classmethod
    def prepare(cls, launch: Launch) -> Start:
        command = launch.settings.command or ""
        words = _words(command)
        program = programs.find(words[0], launch.settings.environment.get("PATH"))
        plain = not re.search(_SHELL_SYNTAX, command) and not re.match(r"\s*\w+=", command)
        # Without a shell in between, the agent is the terminal's own process.
        argv = [program, *words[1:]] if program and plain else ["/bin/sh", "-c", command]
        # A shell, or a script's `#!/usr/bin/env node`, must find whatever we would.
        path = launch.settings.environment.get("PATH", os.defpath)
        listed = path.split(os.pathsep)
        usual = [place for place in programs.search_path(path) if place not in listed and os.path.isdir(place)]
        return Start(argv, {"PATH": os.pathsep.join([path, *usual])})

    def read(self) -> Reading:
        last_rows = [row for row in screens.rows(self.endpoint.screen()) if row.strip()][-_ROWS_OF_A_DIALOG:]
        return Reading(WAITING if screens.shows_dialog(last_rows) else UNKNOWN)
