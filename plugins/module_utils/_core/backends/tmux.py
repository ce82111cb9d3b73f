"""tmux. A pane is addressed by its id and proved by a token, since names match by prefix and ids are reused."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from ..errors import CrewError
from ..host import programs
from . import client, titles
from .base import TOKEN_KEY, Endpoint, Look, Opening, Presence, Screen

_OLDEST = (3, 2)
_TOKEN_OPTION = "@bosun_token"
_PANE = "\t".join(f"#{{{name}}}" for name in ("pane_id", _TOKEN_OPTION, "pane_dead", "pane_pid", "pane_dead_status"))
_NO_SERVER = r"no server running|error connecting to .*\((No such file|Connection refused)|server exited|lost server"
_NO_TARGET = r"can't find (pane|window|session)|no current target"


def _program() -> str:
    return programs.require("tmux", "Install tmux 3.2 or later, as with `apt install tmux` or `brew install tmux`.")


def _tmux(socket: str | None, *commands: Sequence[str], stdin: str = "") -> str:
    argv = [_program(), "-u", *(["-S", socket] if socket else [])]
    for command in commands:
        # tmux takes an argument that ends in a semicolon for the end of a command.
        argv += [*(f"{word[:-1]}\\;" if word.endswith(";") else word for word in command), ";"]
    environment = programs.inherited_environment()
    environment.pop("TMUX", None)
    done = programs.run(argv[:-1], env=environment, stdin=stdin)
    if done.returncode or (done.stderr and not done.stdout):
        raise client.failed("tmux", done.stderr)
    return done.stdout


class Tmux(Endpoint):
    @classmethod
    def check(cls) -> None:
        said = programs.run([_program(), "-V"]).stdout.strip()
        version = re.search(r"(\d+)\.(\d+)", said)
        if version and tuple(map(int, version.groups())) < _OLDEST:
            raise client.too_old(said, "tmux 3.2")

    @classmethod
    def open(cls, opening: Opening) -> dict[str, str]:
        session, name = titles.of_home(opening.task.home), titles.plain(opening.task)
        common = ["-d", "-n", name, "-P", "-F", "#{pane_id} #{socket_path}", "--", *opening.argv]
        add = ["new-window", "-t", f"={session}:", *common]
        start = ["new-session", "-s", session, "-x", "160", "-y", "50", *common]
        pane, _, socket = cls._first_that_works([add, start] * 4).splitlines()[-1].partition(" ")
        _tmux(socket, ["set-option", "-p", "-t", pane, _TOKEN_OPTION, opening.token])
        return {"window": f"{session}:{name}", "tmux_pane": pane, "tmux_socket": socket}

    @staticmethod
    def _first_that_works(attempts: list[list[str]]) -> str:
        """Other spawns and teardowns can start or end the session, or the server, at any moment."""
        for attempt in attempts[:-1]:
            try:
                return _tmux(None, attempt)
            except CrewError as error:
                if not re.search(f"{_NO_SERVER}|{_NO_TARGET}|duplicate session", error.found):
                    raise
        return _tmux(None, attempts[-1])

    def _run(self, *commands: Sequence[str], stdin: str = "") -> str:
        return _tmux(self.record.get("tmux_socket"), *commands, stdin=stdin)

    @cached_property
    def _pane(self) -> str:
        """The recorded pane, or for a record without one, the pane of the window with exactly the recorded name."""
        if TOKEN_KEY in self.record:
            if not re.fullmatch(r"%\d+", self.record.get("tmux_pane", "")):
                raise CrewError("invalid-record", f"{self.task.meta} has a token but no pane.", "Mend it by hand.")
            return self.record["tmux_pane"]
        wanted = self.record["window"]
        listing = self._run(["list-panes", "-a", "-F", "#{pane_id}\t#{window_id}\t#{session_name}:#{window_name}"])
        rows = [row for row in (line.split("\t", 2) for line in listing.splitlines()) if wanted in (row[0], row[-1])]
        if len({window for _, window, _ in rows}) > 1:
            raise CrewError("ambiguous-window", f"Several tmux windows are named {wanted}.", "Rename all but one.")
        # The oldest pane is the agent's; a person may have split the window since.
        return min((row[0] for row in rows), key=lambda pane: int(pane[1:]), default="")

    def look(self) -> Look:
        look = self._look()
        if look != Look(Presence.EXITED):
            return look
        # tmux often misses the signal that a pane's command has ended, until it has another child to wait for.
        with suppress(CrewError):
            self._run(["run-shell", "true"])
        return self._look()

    def _look(self) -> Look:
        try:
            listing = self._run(["list-panes", "-t", self._pane, "-F", _PANE]) if self._pane else ""
        except CrewError as error:
            gone = re.search(f"{_NO_SERVER}|{_NO_TARGET}", error.found)
            return Look(Presence.GONE) if gone else Look(Presence.UNKNOWN, detail=error.found)
        for pane, token, dead, pid, status in (line.split("\t") for line in listing.splitlines()):
            if pane != self._pane:
                continue
            if token != self.record.get(TOKEN_KEY, token):
                return Look(Presence.FOREIGN)
            if dead == "1":
                return Look(Presence.EXITED, exit_status=int(status) if status else None)
            return Look(Presence.OPEN, int(pid))
        return Look(Presence.GONE)

    def screen(self, history: int = 0) -> Screen:
        cursor, _, text = self._run(
            ["display-message", "-p", "-t", self._pane, "#{cursor_x} #{cursor_y}"],
            ["capture-pane", "-p", "-e", "-S", str(-history), "-t", self._pane],
        ).partition("\n")
        column, row = map(int, cursor.split())
        return Screen(text, (column, row))

    def _leave_copy_mode(self) -> list[str]:
        # In copy mode tmux swallows keys, and pastes without brackets.
        return ["copy-mode", "-q", "-t", self._pane]

    def paste(self, line: str) -> None:
        buffer = f"bosun-{os.urandom(4).hex()}"
        self._run(
            self._leave_copy_mode(),
            ["load-buffer", "-b", buffer, "-"],
            # Pasting into a pane that has just died crashes some tmux servers, with every agent in them.
            ["if-shell", "-F", "-t", self._pane, "#{pane_dead}", "", f"paste-buffer -p -b {buffer} -t {self._pane}"],
            ["delete-buffer", "-b", buffer],
            stdin=line,
        )

    def press(self, key: str) -> None:
        self._run(
            self._leave_copy_mode(),
            ["set-option", "-p", "-t", self._pane, "synchronize-panes", "off"],
            ["send-keys", "-t", self._pane, key],
        )

    def linger(self) -> None:
        self._run(["set-option", "-p", "-t", self._pane, "remain-on-exit", "on"])

    def close(self) -> None:
        self._run(["kill-pane", "-t", self._pane])

    def attach_command(self, inside: str = "") -> list[str]:
        socket = self.record.get("tmux_socket") or self._run(["display-message", "-p", "#{socket_path}"]).strip()
        verb = "switch-client" if inside.rsplit(",", 2)[0] == socket else "attach-session"
        return [_program(), "-S", socket, verb, "-t", self._pane]
