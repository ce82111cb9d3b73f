"""The ladder: when an unread record is rung again, and when a person is woken instead."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import UsageError
from ..host import files, programs
from .records import Inbox, number

LONGEST_HOLD = 30 * 60
VARIABLES = {"grace": "FM_TASK_INBOX_GRACE_SECS", "attempts": "FM_TASK_INBOX_RING_MAX"}


class Pace(NamedTuple):
    grace: float = 90
    attempts: int = 3

    @classmethod
    def chosen(cls, options: Mapping[str, Any]) -> Pace:
        grace, attempts = (
            options.get(name, programs.number_from_environment(variable, cls._field_defaults[name]))
            for name, variable in VARIABLES.items()
        )
        if grace < 0 or attempts < 0:
            raise UsageError("invalid-setting", "The grace or the number of attempts is negative.", "Use zero or more.")
        return cls(grace, int(attempts))


class Position(NamedTuple):
    """Where an inbox with unhandled records stands."""

    oldest: str
    newest: str
    announced: bool
    """Whether the newest record has had its first ring."""
    chased: bool = True
    """False if the senders of all the waiting records asked for no reminders."""
    sent: float = 0
    attempts: int = 0
    last_attempt: float = 0
    escalated: bool = False

    @property
    def age(self) -> float:
        return max(0, time.time() - self.sent)

    @property
    def climbing(self) -> bool:
        return self.chased and not self.escalated

    def due(self, pace: Pace) -> bool:
        return self.climbing and min(self.age, max(0, time.time() - self.last_attempt)) >= pace.grace


class Ladder:
    def __init__(self, inbox: Inbox) -> None:
        self.inbox = inbox
        self._state = inbox.path / ".ring-state"
        self._escalated = inbox.path / ".escalated"
        self._announced = inbox.path / ".announced"
        self.do_not_disturb = inbox.path / ".dnd"

    def position(self, pace: Pace) -> Position | None:
        while waiting := self.inbox.waiting():
            try:
                return self._position(waiting, pace)
            except FileNotFoundError:
                if waiting == self.inbox.waiting():
                    raise
        return None

    def _position(self, waiting: list[str], pace: Pace) -> Position:
        chased = next((name for name in waiting if b"delivery=fire-and-forget" not in self.inbox.headers(name)), None)
        oldest = chased or waiting[0]
        state = re.fullmatch(rf"{re.escape(oldest)}\t([0-9]{{1,9}})\t([0-9]{{1,18}})\s*", self._note(self._state))
        return Position(
            oldest=oldest,
            newest=waiting[-1],
            announced=self._was_announced(waiting[-1], pace),
            chased=chased is not None,
            sent=(self.inbox.path / oldest).stat().st_mtime,
            attempts=int(state[1]) if state else 0,
            last_attempt=int(state[2]) if state else 0,
            escalated=self._note(self._escalated).strip() == oldest,
        )

    @staticmethod
    def _note(path: Path) -> str:
        """Bookkeeping that cannot be read counts as none: the worst that follows is one more ring."""
        try:
            return files.read(path) or ""
        except OSError:
            return ""

    def _was_announced(self, name: str, pace: Pace) -> bool:
        last = self._note(self._announced).strip()
        if re.fullmatch(r"[0-9]+\.msg", last) and number(last) >= number(name):
            return True
        # firstmate rings for its own records and leaves no note of it, so once the grace is over they are the ladder's.
        ours = any(header.startswith(b"message_id=") for header in self.inbox.headers(name))
        return not ours and time.time() - (self.inbox.path / name).stat().st_mtime >= pace.grace

    def note_ring(self, position: Position, counted: bool, pace: Pace) -> None:
        # A first ring that was held past the grace starts the clock, or a reminder would follow at once.
        if counted or (pace.grace and position.due(pace)):
            files.write(self._state, f"{position.oldest}\t{position.attempts + counted}\t{int(time.time())}\n")
        if not position.announced:
            files.write(self._announced, f"{position.newest}\n")

    def note_escalation(self, position: Position) -> None:
        files.write(self._escalated, f"{position.oldest}\n")

    def reset(self) -> None:
        for path in (self._state, self._escalated):
            if path.is_file():
                path.unlink(missing_ok=True)

    def start_over(self) -> None:
        """For a new agent, which has heard none of the rings."""
        self.reset()
        self._announced.unlink(missing_ok=True)

    def set_do_not_disturb(self, on: bool) -> None:
        if on:
            self.inbox.create()
            self.do_not_disturb.touch()
        else:
            self.do_not_disturb.unlink(missing_ok=True)
