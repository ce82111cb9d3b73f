"""Herdr 0.8, with one session."""

import json
from itertools import count

from .terminal_program import ROWS, SHELL, Exit, TerminalProgram, options

_KEYS = {"enter": "\r", "esc": "\x1b", "ctrl+c": "\x03"}


def _error(code):
    return Exit(1, err=json.dumps({"id": "cli", "error": {"code": code, "message": code.replace("_", " ")}}) + "\n")


def _info(pane):
    info = {name: getattr(pane, name) for name in ("pane_id", "tab_id", "workspace_id")}
    return {**info, "terminal_id": f"term_{pane.process.pid:x}", **({"label": pane.label} if pane.label else {})}


class Herdr(TerminalProgram):
    program = "herdr"

    def restart(self):
        super().restart()
        self.live, self.labels, self._numbers = False, {}, count(1)

    def answer(self, words):
        # The session is taken from anywhere on the line, text included.
        while "--session" in words:
            at = words.index("--session")
            words.pop(at + 1)
            words.pop(at)
        match words:
            case ["status", "--json"]:
                client = {"version": "0.6.0", "protocol": 10} if self.outdated else {"version": "0.8.2", "protocol": 20}
                return {"client": client, "server": {"running": self.live}}
            case ["server"]:
                self.live = True
                return None
            case _ if not self.live:
                raise _error("server_not_running")
            case ["pane", "send-text" | "run" as verb, pane, *text]:
                return self._pane(pane).type(" ".join(text) + "\r" * (verb == "run"))
        named, (noun, verb, *others) = options(words, "no-focus")
        result = getattr(self, f"_{noun}_{verb.replace('-', '_')}")(*others, **named)
        return {"id": f"cli:{noun}:{verb}", "result": result} if isinstance(result, dict) else result

    def _pane(self, pane):
        for found in self.having(pane_id=pane):
            return found
        raise _error("pane_not_found")

    def _workspace_list(self):
        """A workspace goes with its last pane."""
        workspaces = dict.fromkeys(pane.workspace_id for pane in self.terminals)
        return {"workspaces": [{"workspace_id": each, "label": self.labels[each]} for each in workspaces]}

    def _workspace_create(self, label, cwd, no_focus):
        workspace = f"w{next(self._numbers)}"
        self.labels[workspace] = label
        return {"workspace": {"workspace_id": workspace}, **self._add_tab(workspace, cwd)}

    def _tab_create(self, workspace, cwd, no_focus):
        if not self.having(workspace_id=workspace):
            raise _error("workspace_not_found")
        return self._add_tab(workspace, cwd)

    def _add_tab(self, workspace, cwd):
        number = next(self._numbers)
        tab = f"{workspace}:t{number}"
        self.labels[tab] = str(number)
        pane = self.open(SHELL, cwd, workspace_id=workspace, tab_id=tab, pane_id=f"{workspace}:p{number}", label=None)
        return {**self._tab_get(tab), "root_pane": _info(pane)}

    def split(self, terminal):
        place = {"workspace_id": terminal.workspace_id, "tab_id": terminal.tab_id}
        return self.open(SHELL, "/", pane_id=f"{terminal.workspace_id}:p{next(self._numbers)}", label=None, **place)

    def _tab_get(self, tab):
        return {"tab": {"tab_id": tab, "label": self.labels[tab]}}

    def _tab_rename(self, tab, label):
        self.labels[tab] = label
        return self._tab_get(tab)

    def _pane_list(self):
        return {"panes": [_info(pane) for pane in self.terminals]}

    def _pane_rename(self, pane, label):
        self._pane(pane).label = label
        return {"pane": _info(self._pane(pane))}

    def _pane_process_info(self, pane):
        return {"process_info": {"pane_id": pane, "shell_pid": self._pane(pane).process.pid}}

    def _pane_read(self, pane, source, format, lines="80"):
        if source == "visible":
            return "\n".join(self._pane(pane).lines())
        # The rows are counted from the bottom of the screen, blank or not.
        rows = self._pane(pane).lines(10_000)
        return "\n".join((rows + [""] * (ROWS - len(rows)))[-int(lines) :]).rstrip("\n")

    def _pane_send_keys(self, pane, key):
        self._pane(pane).type(_KEYS[key])

    def _pane_close(self, pane):
        self.close(self._pane(pane))
        return {"type": "ok"}
