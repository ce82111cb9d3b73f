"""cmux: one workspace a task. A surface's id is a random UUID, which is proof enough.

Calls go through `cmux rpc`, since `cmux send` turns a backslash and an `n` in the text into Enter.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import NamedTuple

from ..errors import CrewError
from ..host import programs
from . import client, keystrokes, titles
from .base import TOKEN_KEY, Endpoint, Look, Opening, Presence, Screen, unknown_on_error
from .client import Reply

_OLDEST = (0, 64)
_KEYS = {"Enter": "enter", "Escape": "escape", "C-c": "ctrl-c"}
_IN_THE_APP = "/Applications/cmux.app/Contents/Resources/bin"


class _Workspace(NamedTuple):
    id: str
    title: str
    surfaces: list[str]
    window: str


def _cmux(*arguments: str) -> str:
    path = os.pathsep.join([*os.get_exec_path(), _IN_THE_APP])
    program = programs.require("cmux", "Install cmux 0.64 or later, or choose another backend.", path)
    return client.output("cmux", programs.run([program, *arguments]))


def _call(method: str, **parameters: object) -> Reply:
    return Reply.parse("cmux", _cmux("rpc", method, json.dumps(parameters)))


def _workspaces() -> list[_Workspace]:
    return [
        _Workspace(
            workspace["id"].text,
            workspace["title"].text,
            [surface.text for pane in workspace["panes"] for surface in pane["surface_ids"]],
            window["id"].text,
        )
        for window in _call("system.tree", all_windows=True)["windows"]
        for workspace in window["workspaces"]
    ]


def _close_workspace(workspace: str) -> None:
    windows = {each.id: each.window for each in _workspaces()}
    if workspace in windows and list(windows.values()).count(windows[workspace]) == 1:
        # cmux reports success and keeps a window's last workspace.
        _call("workspace.create", window_id=windows[workspace], cwd=os.path.expanduser("~"), focus=False)
    _call("workspace.close", workspace_id=workspace)


class Cmux(Endpoint):
    @classmethod
    def check(cls) -> None:
        client.require_version("cmux", _cmux("version"), _OLDEST)
        try:
            _workspaces()
        except CrewError as error:
            if error.reason != "terminal-failed":
                raise
            hint = "Start cmux. Outside it, set its socket control mode to Automation, or set CMUX_SOCKET_PASSWORD."
            raise CrewError("terminal-not-ready", error.found, hint) from None

    @classmethod
    def open(cls, opening: Opening) -> dict[str, str]:
        created = _call("workspace.create", title=titles.tagged(opening.task), cwd=str(opening.directory), focus=False)
        workspace = created["workspace_id"].text
        try:
            surface = created["surface_id"].text
            # Input starts a workspace that is not on show; some versions drop a command given at its creation.
            line = keystrokes.exec_line(opening.argv)
            _call("surface.send_text", workspace_id=workspace, surface_id=surface, text=f"{line}\r")
        except CrewError:
            with suppress(CrewError):
                _close_workspace(workspace)
            raise
        return {"window": f"{workspace}:{surface}", "cmux_workspace_id": workspace, "cmux_surface_id": surface}

    def _find(self) -> tuple[_Workspace, str] | None:
        workspaces, surface = _workspaces(), self.recorded("cmux_surface_id")
        for workspace in workspaces:
            if surface in workspace.surfaces:
                return workspace, surface
        if TOKEN_KEY in self.record or any(each.id == self.recorded("cmux_workspace_id") for each in workspaces):
            return None
        # A restart of cmux renews the ids, and firstmate's tasks are then known by their title alone.
        named = [workspace for workspace in workspaces if titles.could_name(self.task, workspace.title)]
        ours = [workspace for workspace in named if workspace.title == titles.tagged(self.task)]
        if len(ours) == 1 and len(ours[0].surfaces) == 1:
            return ours[0], ours[0].surfaces[0]
        if named:
            found = f"The recorded cmux workspace is gone, but {named[0].title} may be the same one."
            raise CrewError("ambiguous-window", found, "Close or rename it.")
        return None

    @unknown_on_error
    def look(self) -> Look:
        return Look(Presence.OPEN if self._find() else Presence.GONE)

    def _on_surface(self, method: str, **parameters: object) -> Reply:
        found = self._find()
        if found is None:
            raise self.lost()
        return _call(method, workspace_id=found[0].id, surface_id=found[1], **parameters)

    def screen(self, history: int = 0) -> Screen:
        shown = self._on_surface("surface.read_text")["text"].text
        if not history:
            return Screen(shown)
        return Screen(self._on_surface("surface.read_text", lines=history + len(shown.splitlines()))["text"].text)

    def paste(self, line: str) -> None:
        self._on_surface("surface.send_text", text=keystrokes.harmless(line))

    def press(self, key: str) -> None:
        self._on_surface("surface.send_key", key=_KEYS[key])

    def close(self) -> None:
        found = self._find()
        if found and len(found[0].surfaces) > 1:
            self._on_surface("surface.close")
        elif found:
            _close_workspace(found[0].id)
        client.await_that("cmux", "close the terminal", lambda: self._find() is None)
