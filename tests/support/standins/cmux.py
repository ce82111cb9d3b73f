"""cmux 0.64, with two windows. New workspaces open in the one that does not have the focus."""

import json
from uuid import uuid4

from .terminal_program import ROWS, SHELL, Exit, TerminalProgram

_KEYS = {"enter": "\r", "escape": "\x1b", "ctrl-c": "\x03"}


def _id():
    return str(uuid4()).upper()


class Cmux(TerminalProgram):
    program = "cmux"

    def restart(self):
        super().restart()
        self.windows = [_id(), _id()]

    def answer(self, words):
        match words:
            case ["version"]:
                return f"cmux {'0.63.2' if self.outdated else '0.64.17'} (97) [9ed29d81a]\n"
            case ["rpc", method, parameters]:
                return getattr(self, f"_{method.replace('.', '_')}")(**json.loads(parameters)) or {}
        raise Exit(1, err="Error: Unknown command\n")

    def _surface(self, workspace_id, surface_id):
        for surface in self.having(workspace=workspace_id, id=surface_id):
            return surface
        raise Exit(1, err="Error: not_found: Surface not found\n")

    def _workspaces(self, window):
        titles = {surface.workspace: surface.title for surface in self.having(window=window)}
        return [
            {"id": each, "title": title, "panes": [{"surface_ids": [s.id]} for s in self.having(workspace=each)]}
            for each, title in titles.items()
        ]

    def _system_tree(self, all_windows=False):
        windows = self.windows if all_windows else self.windows[:1]
        return {"windows": [{"id": window, "workspaces": self._workspaces(window)} for window in windows]}

    def _workspace_create(self, cwd, focus, title="Terminal", window_id=None):
        window = window_id or self.windows[1]
        surface = self.open(SHELL, cwd, id=_id(), workspace=_id(), window=window, title=title, written=False)
        return {"window_id": window, "workspace_id": surface.workspace, "surface_id": surface.id}

    def split(self, terminal):
        place = {name: getattr(terminal, name) for name in ("workspace", "window", "title")}
        return self.open(SHELL, "/", id=_id(), written=False, **place)

    def _workspace_close(self, workspace_id):
        """A window's last workspace stays, and that is no error."""
        surfaces = self.having(workspace=workspace_id)
        if not surfaces:
            raise Exit(1, err="Error: not_found: Workspace not found\n")
        if len(self._workspaces(surfaces[0].window)) > 1:
            self.close(*surfaces)

    def _surface_close(self, workspace_id, surface_id):
        if len(self.having(workspace=workspace_id)) == 1:
            raise Exit(1, err="Error: invalid_state: Cannot close the last surface\n")
        self.close(self._surface(workspace_id, surface_id))

    def _surface_send_text(self, text, **target):
        surface = self._surface(**target)
        surface.written = True
        surface.type(text.replace("\n", "\r"))

    def _surface_send_key(self, key, **target):
        self._surface_send_text(_KEYS[key], **target)

    def _surface_read_text(self, lines=ROWS, **target):
        surface = self._surface(**target)
        if not surface.written:
            raise Exit(1, err="Error: internal_error: Failed to read terminal text\n")
        return {"text": "\n".join(surface.lines(lines))}
