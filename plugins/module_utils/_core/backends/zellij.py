"""Zellij: one tab a task. Pane ids start again with the session, so the token in a pane's command proves it ours."""

from __future__ import annotations

from ..errors import CrewError
from ..host import programs
from . import client, keystrokes, titles
from .base import TOKEN_KEY, Endpoint, Look, Opening, Presence, Screen, unknown_on_error
from .client import Reply

_OLDEST = (0, 44)
_KEYS = {"Enter": "Enter", "Escape": "Esc", "C-c": "Ctrl c"}
# With these, Zellij takes the caller's own session and pane for the target.
_CALLER = ("ZELLIJ", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID")


def _program() -> str:
    return programs.require("zellij", "Install Zellij 0.44 or later, or choose another backend.")


def _environment() -> dict[str, str]:
    return {name: value for name, value in programs.inherited_environment().items() if name not in _CALLER}


def _zellij(*arguments: str) -> str:
    return client.output("zellij", programs.run([_program(), *arguments], env=_environment()))


def _carries(pane: Reply, token: str) -> bool:
    return str(pane.get("terminal_command")).endswith(f" {token}")


class _Session:
    def __init__(self, name: str = "") -> None:
        self.name = name or client.chosen_session("FM_ZELLIJ_SESSION", "firstmate")

    def act(self, *arguments: str) -> str:
        return _zellij("--session", self.name, "action", *arguments)

    def runs(self) -> bool:
        try:
            # The short form would not tell a session that has exited from one that runs.
            listing = _zellij("list-sessions", "--no-formatting")
        except CrewError as error:
            if "No active zellij sessions" in error.found:
                return False
            raise
        rows = [line.partition(" [Created ") for line in listing.splitlines()]
        if not rows or not all(separator for _, separator, _ in rows):
            raise client.not_understood("zellij", listing)
        return any(name == self.name and "EXITED" not in state for name, _, state in rows)

    def _list(self, verb: str) -> Reply:
        # An action can end before its reply arrives, as when the session is starting.
        replies = (self.act(verb, "--json") for _ in range(3))
        return Reply.parse("zellij", next(filter(str.strip, replies), ""))

    def panes(self) -> list[Reply]:
        """The terminal panes. Plugins are numbered apart, with the same numbers."""
        listed = client.listed_if_running(lambda: self._list("list-panes"), self.runs)
        return [pane for pane in listed if not pane["is_plugin"].flag]

    def start(self) -> None:
        def ready() -> bool:
            try:
                return bool(self.panes())
            except CrewError:
                return False

        client.start_server([_program(), "attach", "--create-background", self.name], _environment())
        client.await_that("zellij", f"start the session {self.name}", ready)

    def add_tab(self, *arguments: str) -> None:
        """A new tab takes the focus from whoever is attached, so it is handed back."""
        focused = [tab["tab_id"].number for tab in self._list("list-tabs") if tab["active"].flag]
        self.act("new-tab", *arguments)
        if focused:
            self.act("go-to-tab-by-id", str(focused[0]))

    def close(self, pane: Reply) -> None:
        number, tab = pane["id"].number, pane["tab_id"].number
        if sum(other["tab_id"].number == tab for other in self.panes()) > 1:
            self.act("close-pane", "--pane-id", f"terminal_{number}")
        else:
            # While nobody is attached, closing a tab's last pane leaves the empty tab.
            self.act("close-tab-by-id", str(tab))
        client.await_that("zellij", "close the pane", lambda: all(p["id"].number != number for p in self.panes()))


class Zellij(Endpoint):
    @classmethod
    def check(cls) -> None:
        client.require_version("zellij", _zellij("--version"), _OLDEST)
        _Session().panes()

    @classmethod
    def open(cls, opening: Opening) -> dict[str, str]:
        session, title = _Session(), titles.tagged(opening.task)
        panes = session.panes()
        if not panes:
            session.start()
        for pane in panes:
            # What a killed spawn left, or a resurrected session brought back.
            if pane["tab_name"].text == title and pane["is_held"].flag:
                session.close(pane)
        session.add_tab("--cwd", str(opening.directory), "--name", title, "--", *opening.argv, opening.token)

        def opened() -> list[Reply]:
            return [pane for pane in session.panes() if _carries(pane, opening.token)]

        client.await_that("zellij", "open the tab", opened)
        pane = opened()[0]
        return {
            "window": f"{session.name}:{pane['id'].number}",
            "zellij_session": session.name,
            "zellij_tab_id": str(pane["tab_id"].number),
            "zellij_pane_id": str(pane["id"].number),
        }

    @property
    def _session(self) -> _Session:
        return _Session(self.recorded("zellij_session"))

    def _find(self) -> tuple[Presence, Reply | None]:
        wanted = self.recorded("zellij_pane_id")
        pane = next((pane for pane in self._session.panes() if str(pane["id"].number) == wanted), None)
        if pane is None:
            return Presence.GONE, None
        if TOKEN_KEY in self.record:
            ours = _carries(pane, self.record[TOKEN_KEY])
        else:
            same_tab = str(pane["tab_id"].number) == self.recorded("zellij_tab_id")
            ours = same_tab and titles.could_name(self.task, pane["tab_name"].text)
        if not ours:
            return Presence.FOREIGN, None
        return Presence.EXITED if pane["is_held"].flag else Presence.OPEN, pane

    @unknown_on_error
    def look(self) -> Look:
        presence, pane = self._find()
        return Look(presence, exit_status=pane.get("exit_status") if pane else None)

    def _act(self, allowed: tuple[Presence, ...], verb: str, *arguments: str) -> str:
        """An action on a missing pane succeeds in silence, so the pane is looked up first."""
        presence, pane = self._find()
        if pane is None or presence not in allowed:
            raise self.lost()
        return self._session.act(verb, "--pane-id", f"terminal_{pane['id'].number}", *arguments)

    def screen(self, history: int = 0) -> Screen:
        readable = (Presence.OPEN, Presence.EXITED)
        shown = self._act(readable, "dump-screen", "--ansi")
        if not history:
            return Screen(shown)
        lines = self._act(readable, "dump-screen", "--ansi", "--full").splitlines()
        return Screen("\n".join(lines[-history - len(shown.splitlines()) :]))

    def paste(self, line: str) -> None:
        self._act((Presence.OPEN,), "paste", "--", keystrokes.harmless(line))

    def press(self, key: str) -> None:
        # In a pane whose command has ended, Enter would run it again and Escape would start a shell.
        self._act((Presence.OPEN,), "send-keys", _KEYS[key])

    def close(self) -> None:
        if pane := self._find()[1]:
            self._session.close(pane)

    def attach_command(self, inside: str = "") -> list[str]:
        return [_program(), "attach", self._session.name]
