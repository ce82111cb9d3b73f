"""Herdr: one workspace a home and one tab a task. Pane ids are reused, so the token in its label proves a pane ours."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import cached_property

from ..errors import CrewError
from ..host import programs
from . import client, keystrokes, titles
from .base import TOKEN_KEY, Endpoint, Look, Opening, Presence, Screen, unknown_on_error
from .client import Reply

_OLDEST_PROTOCOL = 14
_KEYS = {"Enter": "enter", "Escape": "esc", "C-c": "ctrl+c"}


def _label(token: str) -> str:
    return f"bosun {token}"


class _Session:
    def __init__(self, name: str = "") -> None:
        self.name = name or client.chosen_session("HERDR_SESSION", "default")
        # Only the flag outranks the socket that a caller inside Herdr has in its environment.
        program = programs.require("herdr", "Install Herdr 0.7 or later, or choose another backend.")
        self.argv = [program, "--session", self.name]

    def run(self, *arguments: str) -> str:
        return client.output("herdr", programs.run([*self.argv, *arguments]))

    def ask(self, *arguments: str) -> Reply:
        return Reply.parse("herdr", self.run(*arguments))["result"]

    def status(self) -> Reply:
        return Reply.parse("herdr", self.run("status", "--json"))

    def runs(self) -> bool:
        return self.status()["server"]["running"].flag

    def panes(self) -> list[Reply]:
        return client.listed_if_running(lambda: self.ask("pane", "list")["panes"], self.runs)

    def add_tab(self, opening: Opening) -> Reply:
        """Returns the tab's pane, which runs a shell."""
        label = titles.of_home(opening.task.home)
        place = ("--cwd", str(opening.directory), "--no-focus")
        for workspace in self.ask("workspace", "list")["workspaces"]:
            if workspace.get("label") != label:
                continue
            try:
                return self.ask("tab", "create", "--workspace", workspace["workspace_id"].text, *place)["root_pane"]
            except CrewError as error:
                # A workspace goes with its last tab, which a teardown may have just closed.
                if "workspace_not_found" not in error.found:
                    raise
        return self.ask("workspace", "create", "--label", label, *place)["root_pane"]


class Herdr(Endpoint):
    @classmethod
    def check(cls) -> None:
        session = _Session()
        status = session.status()
        if status["client"]["protocol"].number < _OLDEST_PROTOCOL:
            raise client.too_old(f"herdr {status['client']['version'].text}", "herdr 0.7")
        if status["server"]["running"].flag:
            session.panes()

    @classmethod
    def open(cls, opening: Opening) -> dict[str, str]:
        session = _Session()
        if not session.runs():
            client.start_server([*session.argv, "server"], programs.inherited_environment())
            client.await_that("herdr", f"start the session {session.name}", session.runs)
        created = session.add_tab(opening)
        pane = created["pane_id"].text
        try:
            keys = {f"herdr_{name}": created[name].text for name in ("workspace_id", "tab_id", "pane_id")}
            session.run("pane", "rename", pane, _label(opening.token))
            session.run("tab", "rename", keys["herdr_tab_id"], titles.plain(opening.task))
            session.run("pane", "run", pane, keystrokes.exec_line(opening.argv))
        except CrewError:
            with suppress(CrewError):
                session.run("pane", "close", pane)
            raise
        return {"window": f"{session.name}:{pane}", "herdr_session": session.name, **keys}

    @cached_property
    def _session(self) -> _Session:
        return _Session(self.recorded("herdr_session"))

    def _find(self) -> tuple[Presence, Reply | None]:
        panes = self._session.panes()
        recorded = [pane for pane in panes if pane["pane_id"].text == self.recorded("herdr_pane_id")]
        if TOKEN_KEY in self.record:
            # A pane that a person moves to another workspace gets a new id.
            ours = [pane for pane in panes if pane.get("label") == _label(self.record[TOKEN_KEY])]
        else:
            ours = [pane for pane in recorded if self._tab_label(pane) == titles.plain(self.task)]
        if ours:
            return Presence.OPEN, ours[0]
        return Presence.FOREIGN if recorded else Presence.GONE, None

    def _tab_label(self, pane: Reply) -> str:
        return self._session.ask("tab", "get", pane["tab_id"].text)["tab"]["label"].text

    def _pane(self, key: str = "pane_id") -> str:
        pane = self._find()[1]
        if pane is None:
            raise self.lost()
        return pane[key].text

    @unknown_on_error
    def look(self) -> Look:
        presence, pane = self._find()
        if pane is None or TOKEN_KEY in self.record:
            return Look(presence)
        # firstmate records no process, so only Herdr can say what runs in its panes.
        processes = self._session.ask("pane", "process-info", "--pane", pane["pane_id"].text)["process_info"]
        return Look(presence, processes["shell_pid"].number)

    def screen(self, history: int = 0) -> Screen:
        read = ("pane", "read", self._pane(), "--format", "ansi", "--source")
        shown = self._session.run(*read, "visible")
        if not history:
            return Screen(shown)
        # Blank rows count, so a small number can give nothing at all.
        wanted = history + len(shown.splitlines())
        lines = self._session.run(*read, "recent", "--lines", str(wanted + 200)).splitlines()
        return Screen("\n".join(lines[-wanted:]))

    def paste(self, line: str) -> None:
        pane = self._pane()
        # Herdr takes its own options from anywhere on its command line, so leading dashes go one by one.
        for part in re.findall("-|.+", keystrokes.harmless(line)):
            self._session.run("pane", "send-text", pane, part)

    def press(self, key: str) -> None:
        self._session.run("pane", "send-keys", self._pane(), _KEYS[key])

    def close(self) -> None:
        self._session.run("pane", "close", self._pane())
        client.await_that("herdr", "close the pane", lambda: self._find()[1] is None)

    def attach_command(self, inside: str = "") -> list[str]:
        return [*self._session.argv, "terminal", "attach", self._pane("terminal_id")]
