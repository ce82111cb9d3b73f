"""What a terminal program must do for us. No operation knows which one it has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from enum import Enum
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..errors import CrewError, as_crew_error
from ..home.layout import Task
from ..home.record import Record

KEYS = ("Enter", "Escape", "C-c")
TOKEN_KEY = "bosun_token"
"""The record key of the random token that proves an endpoint ours. A record that firstmate wrote has none."""


class Presence(Enum):
    OPEN = "open"
    EXITED = "exited"
    """Ours, and still on show, but its command has ended."""
    GONE = "gone"
    FOREIGN = "foreign"
    """Something else has the recorded address now. It is never typed into or closed."""
    UNKNOWN = "unknown"


class Look(NamedTuple):
    presence: Presence
    pid: int | None = None
    """The endpoint's own process, if the backend knows it."""
    exit_status: int | None = None
    detail: str = ""
    """Why the presence is unknown."""


class Screen(NamedTuple):
    text: str
    """One line a row, with its SGR styles where the backend gives them."""
    cursor: tuple[int, int] | None = None
    """Column and row, from zero."""


class Opening(NamedTuple):
    task: Task
    directory: Path
    argv: Sequence[str]
    """The launcher, which changes to the directory and sets the environment by itself. It ignores added arguments."""
    token: str
    acquired: Record
    """The record keys that the worktree's provider gave."""


class Endpoint(ABC):
    """One task's terminal. Call `look` before anything else; the others raise `CrewError` when they fail."""

    provider: str | None = None
    """The worktree provider that this backend insists on, if it makes its own worktrees."""

    def __init__(self, task: Task, record: Record) -> None:
        self.task = task
        self.record = record

    def recorded(self, key: str) -> str:
        if not self.record.get(key):
            raise CrewError("invalid-record", f"{self.task.meta} has no {key}.", "Mend it by hand.")
        return self.record[key]

    def lost(self) -> CrewError:
        found = f"The terminal of task {self.task.id} is no longer open."
        return CrewError("terminal-gone", found, f"`bosun relaunch {self.task.id}` starts a new one.")

    @classmethod
    @abstractmethod
    def check(cls) -> None:
        """Raise if the program is missing or too old. Creates nothing."""

    @classmethod
    @abstractmethod
    def open(cls, opening: Opening) -> dict[str, str]:
        """Run the command in a new endpoint, and return `window` and the other record keys that find it."""

    @abstractmethod
    def look(self) -> Look:
        """Prove the endpoint's identity and say whether it is there. Never raises."""

    @abstractmethod
    def screen(self, history: int = 0) -> Screen:
        """What is on show, after up to `history` lines that have scrolled off."""

    @abstractmethod
    def paste(self, line: str) -> None:
        """Put a line in the input, without submitting it."""

    @abstractmethod
    def press(self, key: str) -> None:
        """Press one of `KEYS`."""

    @abstractmethod
    def close(self) -> None: ...

    def linger(self) -> None:  # noqa: B027
        """Keep the screen on show after the command ends, where the backend can."""

    def attach_command(self, inside: str = "") -> list[str]:
        """The command that takes a person to this endpoint. `inside` is their own value of TMUX."""
        raise CrewError(
            "cannot-attach", "This backend has no command to attach.", f"Open {self.record['window']} in it."
        )


_Backend = TypeVar("_Backend", bound=Endpoint)


def unknown_on_error(look: Callable[[_Backend], Look]) -> Callable[[_Backend], Look]:
    """For `look`: whatever goes wrong means "could not tell", and never "gone"."""

    def careful(endpoint: _Backend) -> Look:
        try:
            return look(endpoint)
        except (CrewError, OSError) as error:
            return Look(Presence.UNKNOWN, detail=str(as_crew_error(error)))

    return careful
