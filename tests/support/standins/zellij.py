"""Zellij 0.44, with one session."""

from itertools import count

from .terminal_program import ROWS, SHELL, Exit, TerminalProgram, options

_KEYS = {"Enter": "\r", "Esc": "\x1b", "Ctrl c": "\x03"}


class Zellij(TerminalProgram):
    program = "zellij"
    holds_exited = True
    session = None

    def restart(self):
        """The session stays listed, as one that can be resurrected."""
        super().restart()
        self.live, self.tabs, self.focus = False, {}, None
        self._tab_ids, self._pane_ids = count(), count()

    def answer(self, words):
        match words:
            case ["--version"]:
                return f"zellij {'0.43.1' if self.outdated else '0.44.0'}\n"
            case ["list-sessions", "--no-formatting"]:
                if not self.session:
                    raise Exit(1, err="No active zellij sessions found.\n")
                return f"{self.session} [Created 1s ago] {'' if self.live else '(EXITED - attach to resurrect)'}\n"
            case ["attach", "--create-background", name]:
                if self.live:
                    raise Exit(1, err="Session already exists\n")
                self.session, self.live = name, True
                return self._new_tab([], name="Tab #1", cwd="/") and None
            case ["--session", name, "action", verb, *rest]:
                if not self.live or name != self.session:
                    raise Exit(0, err=f"Session '{name}' not found. The following sessions are active:\n")
                named, others = options(rest, "json", "ansi", "full")
                if "pane_id" not in named:
                    return getattr(self, f"_{verb.replace('-', '_')}")(others, **named)
                # A missing pane is no error.
                panes = self.having(id=int(named.pop("pane_id").removeprefix("terminal_")))
                return getattr(self, f"_{verb.replace('-', '_')}")(panes[0], *others, **named) if panes else None
        raise Exit(2, err="error: Found argument which wasn't expected\n")

    def _new_tab(self, command, name, cwd):
        self.focus = next(self._tab_ids)
        self.tabs[self.focus] = name
        self.open(command or SHELL, cwd, id=next(self._pane_ids), tab=self.focus, command=" ".join(command) or None)
        return f"{self.focus}\n"

    def split(self, terminal):
        return self.open(SHELL, "/", id=next(self._pane_ids), tab=terminal.tab, command=None)

    def _list_tabs(self, _, json):
        return [{"tab_id": tab, "name": name, "active": tab == self.focus} for tab, name in self.tabs.items()]

    def _list_panes(self, _, json):
        panes = [
            {
                "id": pane.id,
                "is_plugin": False,
                "exited": not pane.running,
                "is_held": not pane.running,
                "exit_status": pane.process.returncode,
                "terminal_command": pane.command,
                "tab_id": pane.tab,
                "tab_name": self.tabs[pane.tab],
            }
            for pane in self.terminals
        ]
        # Plugins come first, and have the same numbers as terminals.
        return [{**pane, "is_plugin": True, "terminal_command": None} for pane in panes] + panes

    def _go_to_tab_by_id(self, words):
        self.focus = int(words[0])

    def _close_tab_by_id(self, words):
        self.close(*self.having(tab=int(words[0])))
        self.tabs.pop(int(words[0]), None)

    def _close_pane(self, pane):
        """Its tab stays, even if it is empty."""
        self.close(pane)

    def _dump_screen(self, pane, ansi, full=False):
        return "\n".join(pane.lines(10_000 if full else ROWS)) + "\n"

    def _paste(self, pane, text):
        pane.paste(text)

    def _send_keys(self, pane, key):
        pane.type(_KEYS[key])
