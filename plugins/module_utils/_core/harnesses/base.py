"""What we must know of an agent program: how to start it, read its state, and ring it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..backends.base import Endpoint
from ..home.layout import Task
from ..home.record import Record
from ..host import programs
from ..inbox.doorbell import HELD, RUNG, SKIPPED, Notice, Ring

WORKING = "working"
IDLE = "idle"
WAITING = "waiting"
"""A dialog is open, and only a person may answer it."""
DEAD = "dead"
UNKNOWN = "unknown"

BUSY = Ring(HELD, "busy", "the agent is working")

BYPASS_KEY = "bosun_bypass_permissions"


class Reading(NamedTuple):
    state: str
    draft: str | None = None
    """What is typed and not yet sent; None if the input line cannot be read."""
    detail: str = ""


class Settings(NamedTuple):
    """What the user asked of the agent."""

    command: str | None
    model: str | None
    effort: str | None
    bypass_permissions: bool
    environment: Mapping[str, str]
    """The agent's whole environment, with the task's marker."""

    @property
    def user_home(self) -> Path:
        return Path(self.environment.get("HOME") or Path.home())


class Launch(NamedTuple):
    task: Task
    settings: Settings
    directory: Path
    project: Path
    brief: Path
    ledger: Path
    """The status file that the agent appends to."""
    temp: Path
    """Private to the task, short enough for a unix socket, and removed at teardown."""
    generation: str
    """New at every launch; recorded as `spawn_gen`."""
    previous: Record | None
    """The last launch's record, when this is a relaunch of the same harness."""


class Start(NamedTuple):
    argv: Sequence[str]
    environment: Mapping[str, str] = {}
    """Added to that of the settings."""
    keys: Mapping[str, str] = {}
    """Added to the task record. Each name starts with `bosun_`."""


class Harness(ABC):
    """The class describes a program; an instance is one launched agent."""

    program = ""
    asks_permission = False
    """Whether it opens dialogs that a stray Enter would approve."""
    command_prefixes = "/"
    """What its own commands start with. Those are typed; they mean nothing in an inbox."""
    seconds_to_settle = 1.0
    """The longest that a spawn watches it start, to catch an early exit."""

    def __init__(self, task: Task, record: Record, endpoint: Endpoint) -> None:
        self.task = task
        self.record = record
        self.endpoint = endpoint

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Raise if a launch with these settings cannot work. Creates nothing."""
        cls.find_program(settings)

    @classmethod
    def find_program(cls, settings: Settings) -> str:
        hint = f"Install {cls.program}, or choose another harness."
        return programs.require(cls.program, hint, settings.environment.get("PATH"))

    @classmethod
    @abstractmethod
    def prepare(cls, launch: Launch) -> Start:
        """Say what to run in the terminal. A process started here must carry `launch.settings.environment`."""

    def confirm_start(self) -> Reading:
        """Called once the program runs. Raise if the agent did not come up; `WAITING` tells the user to attach."""
        return Reading(UNKNOWN)

    def missing_part(self) -> str:
        """Why the agent is dead although its terminal lives, or nothing."""
        return ""

    def read(self) -> Reading:
        return Reading(UNKNOWN)

    def interrupt(self) -> None:  # noqa: B027
        """Called before the agent's processes are ended. Never raises."""

    def clean_up(self) -> None:  # noqa: B027
        """Called once they have ended, to remove what they left outside the task's temp directory."""

    def foresee(self, notice: Notice) -> Ring:
        return self._obstacle(self.read(), notice) or Ring(RUNG)

    def ring(self, notice: Notice) -> Ring:
        """Type the doorbell, unless there is proof that doing so would do harm."""
        reading = self.read()
        if obstacle := self._obstacle(reading, notice):
            return obstacle
        if not reading.draft:
            self.endpoint.paste(notice.line)
        if self._wary and (obstacle := self._dialog(self.read())):
            return obstacle
        self.endpoint.press("Enter")
        return Ring(RUNG)

    def _obstacle(self, reading: Reading, notice: Notice) -> Ring | None:
        if reading.state == WORKING and notice.repeat:
            return BUSY
        if dialog := self._dialog(reading):
            return dialog
        # A doorbell whose Enter was swallowed is no draft: it only needs sending.
        if reading.draft and "".join(reading.draft.split()) != "".join(notice.line.split()):
            return Ring(SKIPPED, "draft", "someone has typed into the agent's terminal and not sent it")
        return None

    @property
    def _wary(self) -> bool:
        return self.asks_permission and self.record.get(BYPASS_KEY) != "on"

    def _dialog(self, reading: Reading) -> Ring | None:
        if reading.state == WAITING:
            return Ring(SKIPPED, "dialog", "the agent shows a dialog, which Enter would answer")
        if reading.state == UNKNOWN and self._wary:
            return Ring(SKIPPED, "dialog-possible", "a dialog, which Enter would answer, could not be ruled out")
        return None
