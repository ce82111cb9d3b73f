"""Orca: a terminal in a worktree that Orca made. Its handle is random, but Orca may replace it while it runs."""

from __future__ import annotations

import re
import sys

from ..errors import CrewError
from ..home.acquisition import ORCA_WORKTREE_KEY
from ..host import programs
from . import client, keystrokes, titles
from .base import Endpoint, Look, Opening, Presence, Screen, unknown_on_error
from .client import Reply

_PTY_KEY = "bosun_orca_pty"
_KEYS = {"Enter": "--enter", "Escape": "--text=\x1b", "C-c": "--interrupt"}
_MOST_LINES = 1000


def _program() -> str:
    # On Linux, `orca` is the GNOME screen reader.
    name = "orca-ide" if sys.platform == "linux" else "orca"
    return programs.require(name, "Install Orca and its command line tool, or choose another backend.")


def call(*arguments: str, timeout: float = 20) -> Reply:
    """Give each option as `--name=value`: Orca reads a separate value that starts with dashes as an option."""
    done = programs.run([_program(), *arguments, "--json"], timeout=timeout)
    reply = Reply.parse("orca", done.stdout or client.output("orca", done))
    if not reply["ok"].flag:
        raise client.failed("orca", f"{reply['error']['code'].text}: {reply['error'].get('message')}")
    return reply["result"]


def find(*arguments: str) -> Reply | None:
    """Like `call`, with None if Orca does not know the repository or worktree."""
    try:
        return call(*arguments)
    except CrewError as error:
        if error.reason == "terminal-failed" and re.search("(selector|repo)_not_found", error.found):
            return None
        raise


def listed(noun: str, selector: str) -> list[Reply]:
    listing = find(noun, "list", selector, "--limit=1000")
    if listing and listing["truncated"].flag:
        raise client.not_understood("orca", f"a list of {noun}s that was cut short")
    return list(listing[f"{noun}s"]) if listing else []


def terminals(worktree: str) -> list[Reply]:
    return listed("terminal", f"--worktree=id:{worktree}")


def close(terminal: Reply) -> None:
    call("terminal", "close", f"--terminal={terminal['handle'].text}")


def _pty(terminal: Reply) -> str:
    """What stays the same when the handle changes, or nothing."""
    parts = terminal.get("tabId"), terminal.get("ptyId")
    return " ".join(map(str, parts)) if all(parts) else ""


class Orca(Endpoint):
    provider = "orca"

    @classmethod
    def check(cls) -> None:
        runtime = call("status")["runtime"]
        if not runtime["reachable"].flag or runtime["state"].text != "ready":
            found = f"Orca is not ready: its state is {runtime['state'].text}."
            raise CrewError("terminal-not-ready", found, "Start Orca, and wait for its window.")
        # Orca prints no version, so the newest option that is needed stands for one.
        if "--no-parent" not in programs.run([_program(), "worktree", "create", "--help"]).stdout:
            raise client.too_old("This Orca", "Orca 1.4.116")

    @classmethod
    def open(cls, opening: Opening) -> dict[str, str]:
        worktree, title = opening.acquired[ORCA_WORKTREE_KEY], titles.plain(opening.task)
        # Orca types the command into a shell.
        command = f"--command={keystrokes.exec_line(opening.argv)}"
        terminal = call("terminal", "create", f"--worktree=id:{worktree}", f"--title={title}", command)["terminal"]
        return {
            "window": title,
            ORCA_WORKTREE_KEY: worktree,
            "terminal": terminal["handle"].text,
            _PTY_KEY: _pty(terminal),
        }

    def _find(self) -> Reply | None:
        known, pty = terminals(self.recorded(ORCA_WORKTREE_KEY)), self.record.get(_PTY_KEY)
        for terminal in known:
            if terminal["handle"].text == self.recorded("terminal") or (pty and _pty(terminal) == pty):
                return terminal
        if not pty and any(terminal["connected"].flag for terminal in known):
            found = "Orca no longer knows the recorded terminal, but another in the worktree may be the same one."
            raise CrewError("ambiguous-window", found, "Close the worktree's terminals in Orca.")
        return None

    @unknown_on_error
    def look(self) -> Look:
        terminal = self._find()
        if terminal is None:
            return Look(Presence.GONE)
        return Look(Presence.OPEN if terminal["connected"].flag else Presence.EXITED)

    def _on_terminal(self, verb: str, *options: str) -> Reply:
        terminal = self._find()
        if terminal is None:
            raise self.lost()
        return call("terminal", verb, f"--terminal={terminal['handle'].text}", *options)

    def screen(self, history: int = 0) -> Screen:
        """Orca renders only what is on show. Its history is the raw output, in which every redraw piles up."""
        try:
            read = self._on_terminal("read", "--screen", f"--limit={_MOST_LINES}")["terminal"]
        except CrewError as error:
            if "--screen" not in error.found:
                raise
            read = self._on_terminal("read", f"--limit={min(history + 50, _MOST_LINES)}")["terminal"]
        lines = [line.text for line in read["tail"]]
        # Orca takes what is typed off the prompt's line. Without it, a person's draft would look like an empty input.
        prompts = [row for row, line in enumerate(lines) if len(line.strip()) == 1]
        if read.get("draft") and prompts:
            lines[prompts[-1]] += f" {read['draft'].text}"
        return Screen("\n".join(lines))

    def _send(self, option: str) -> None:
        sent = self._on_terminal("send", option)["send"]
        if not sent["accepted"].flag:
            raise client.failed("orca", f"the input was refused ({sent.get('refusedReason')})")

    def paste(self, line: str) -> None:
        self._send(f"--text={keystrokes.harmless(line)}")

    def press(self, key: str) -> None:
        self._send(_KEYS[key])

    def close(self) -> None:
        self._on_terminal("close")
