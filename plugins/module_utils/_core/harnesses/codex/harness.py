"""Codex as a harness. One that was not started on an app server of ours is read and rung like any other program."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from ...backends.base import Screen
from ...errors import CrewError
from ...inbox.doorbell import Notice, Ring
from .. import screens
from ..agent import recorded_process
from ..base import IDLE, WAITING, WORKING, Launch, Reading, Start
from ..program import Program
from . import launching, server, threads
from .client import connected
from .delivery import Delivery, note_thread
from .launching import SERVER_KEY, SOCKET_KEY

_PROMPT = "›|(?=!)"  # noqa: RUF001


class Codex(Program):
    program = "codex"
    efforts = None
    command_prefixes = "/$"

    @classmethod
    def launch_line(cls, launch: Launch) -> Start:
        return launching.start(cls.find_program(launch.settings), launch, cls.path(launch.settings))

    @staticmethod
    def read_screen(screen: Screen) -> Reading:
        """The input runs from the last prompt sign to the gap above the footer. Only some terminals get rules."""
        rows = "\n".join(screens.rows(screen)).rstrip().split("\n")
        first = max((index for index, row in enumerate(rows) if re.match(_PROMPT, row)), default=0)
        gap = max((index for index, row in enumerate(rows) if not row.strip() or screens.RULE.match(row)), default=0)
        # The same sign marks a dialog's chosen line.
        if not 0 < first < gap or screens.shows_dialog(rows[gap:]):
            return screens.without_input_line(screen)
        busy, placeholder = r"^\S .*\(.*esc to interrupt\)", "Ask Codex to do anything"
        return screens.read_between(screen, first - 1, gap, prompt=_PROMPT, busy=busy, placeholder=placeholder)

    def missing_part(self) -> str:
        ended = SERVER_KEY in self.record and recorded_process(self.record[SERVER_KEY]) is None
        return "its app server has ended" if ended else ""

    def reported(self) -> Reading | None:
        if SOCKET_KEY not in self.record:
            return None
        with connected(self.record[SOCKET_KEY]) as client:
            loaded = threads.loaded(client)
        if any(thread.asking for thread in loaded):
            return Reading(WAITING, detail="an approval or a question")
        own = threads.agents_own(loaded)
        return Reading(WORKING if own.active else IDLE) if own else None

    def foresee(self, notice: Notice) -> Ring:
        if SOCKET_KEY not in self.record:
            return super().foresee(notice)
        with connected(self.record[SOCKET_KEY]) as client:
            return Delivery(client, self.task, self.record, notice).foresee()

    def ring(self, notice: Notice) -> Ring:
        if SOCKET_KEY not in self.record:
            return super().ring(notice)
        with connected(self.record[SOCKET_KEY]) as client:
            return Delivery(client, self.task, self.record, notice).ring()

    def interrupt(self) -> None:
        """In the middle of a turn the server would ignore a request to end."""
        if SOCKET_KEY not in self.record:
            return
        with suppress(CrewError, OSError), connected(self.record[SOCKET_KEY]) as client:
            loaded = threads.loaded(client)
            for thread in (thread for thread in loaded if thread.active):
                with suppress(CrewError):
                    turn = threads.newest_turn(client, thread.id) or {}
                    client.call("turn/interrupt", threadId=thread.id, turnId=turn.get("id"))
            if own := threads.agents_own(loaded):
                note_thread(self.task, self.record, own.id)

    def clean_up(self) -> None:
        if SOCKET_KEY in self.record:
            server.remove_socket(Path(self.record[SOCKET_KEY]))
