"""What the coding agents have in common: flags, a first prompt, and a state that is reported or read off the screen."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from ..backends.base import Presence, Screen
from ..errors import CrewError, UsageError, choose
from ..host import processes
from ..inbox import doorbell
from ..inbox.records import Inbox
from . import COMMAND_KEY
from .base import UNKNOWN, WAITING, WORKING, Harness, Launch, Reading, Settings, Start

TYPED_PROMPT_KEY = "bosun_typed_prompt"
"""The record key of a first prompt that the program takes only from its keyboard."""

_SECONDS_TO_START = 45


def first_prompt(launch: Launch, resumed: bool = False) -> str:
    """It only points at the brief, which can be too long for an argument and is not for the process list."""
    if resumed:
        prompt = f"You were restarted. Read the end of your brief, {launch.brief}, or all of it if you do not have it."
    else:
        prompt = f"Follow your brief. It is in {launch.brief}: read all of it, unless it came with this message."
    return f"{prompt} {doorbell.line(launch.task.inbox)}" if Inbox(launch.task.inbox).waiting() else prompt


class Program(Harness):
    asks_permission = True
    effort_flag = ""
    efforts: Sequence[str] | None = ()
    """The levels that it accepts, or None if they depend on the model."""
    bypass_flags: Sequence[str] = ()

    @classmethod
    def check(cls, settings: Settings) -> None:
        super().check(settings)
        if (settings.model or "").startswith("-"):
            raise UsageError("invalid-model", f"{settings.model!r} is not a model's name.", "Give the name alone.")
        if not settings.effort or cls.efforts is None:
            return
        if not cls.efforts:
            raise UsageError("unknown-effort", f"{cls.program} has no setting for effort.", "Leave it out.")
        choose("effort", settings.effort, cls.efforts)

    @classmethod
    def command(cls, settings: Settings) -> list[str]:
        """The program, with the flags for what the user asked."""
        return [
            cls.find_program(settings),
            *(cls.bypass_flags if settings.bypass_permissions else ()),
            *(("--model", settings.model) if settings.model else ()),
            *((cls.effort_flag, settings.effort) if settings.effort and cls.effort_flag else ()),
        ]

    @classmethod
    def path(cls, settings: Settings) -> Mapping[str, str]:
        """A program that was found off PATH needs the node that was installed beside it."""
        listed = settings.environment.get("PATH", os.defpath).split(os.pathsep)
        directory = os.path.dirname(cls.find_program(settings))
        return {} if directory in listed else {"PATH": os.pathsep.join([directory, *listed])}

    @classmethod
    def prepare(cls, launch: Launch) -> Start:
        start = cls.launch_line(launch)
        return start._replace(environment={**cls.path(launch.settings), **start.environment})

    @classmethod
    def launch_line(cls, launch: Launch) -> Start:
        return Start([*cls.command(launch.settings), first_prompt(launch)])

    @staticmethod
    def read_screen(screen: Screen) -> Reading:
        return Reading(UNKNOWN)

    def reported(self) -> Reading | None:
        """The program's own word on its state. None before its first prompt, or if it gives none."""
        return None

    def read(self) -> Reading:
        report = self.reported()
        shown = self.read_screen(self.endpoint.screen())
        # No program reports a draft, and not all report their menus.
        return shown if report is None or shown.state == WAITING else report._replace(draft=shown.draft)

    def confirm_start(self) -> Reading:
        """Wait until it can be rung: what is typed at a program that is still starting is lost."""
        if COMMAND_KEY in self.record:
            return Reading(UNKNOWN)
        in_time = processes.wait_until(lambda: self._ended() or self._has_started(), _SECONDS_TO_START, 0.1)
        if self._ended():
            return Reading(UNKNOWN)
        reading = self.read()
        if not in_time and reading.draft is None:
            return Reading(WAITING, detail=f"it has shown no input line in {_SECONDS_TO_START} s")
        if TYPED_PROMPT_KEY in self.record and reading.state != WAITING:
            self.endpoint.paste(self.record[TYPED_PROMPT_KEY])
            self.endpoint.press("Enter")
        return reading

    def _has_started(self) -> bool:
        try:
            shown = self.read_screen(self.endpoint.screen())
            if shown.state in (WAITING, WORKING):
                return True
            return shown.draft is not None and (TYPED_PROMPT_KEY in self.record or self.reported() is not None)
        except CrewError:
            return False

    def _ended(self) -> bool:
        return self.endpoint.look().presence in (Presence.EXITED, Presence.GONE) or bool(self.missing_part())
