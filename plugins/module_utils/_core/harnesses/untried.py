"""Programs that this project has never run. Their launch lines are firstmate's, and their screens cannot be read."""

from __future__ import annotations

import re

from ..backends.base import Screen
from .base import UNKNOWN, Launch, Reading, Start
from .program import TYPED_PROMPT_KEY, Program, first_prompt
from .screens import rows, without_input_line


class _Untried(Program):
    def confirm_start(self) -> Reading:
        return Reading(UNKNOWN)


class Grok(_Untried):
    program = "grok"
    effort_flag = "--reasoning-effort"
    efforts = ("low", "medium", "high")
    bypass_flags = ("--always-approve",)


class Cursor(_Untried):
    program = "cursor-agent"
    bypass_flags = ("--trust", "--yolo")

    @classmethod
    def launch_line(cls, launch: Launch) -> Start:
        return Start([*cls.command(launch.settings), "--workspace", str(launch.directory), first_prompt(launch)])


class Muse(_Untried):
    program = "muse"
    effort_flag = "--reasoning-effort"
    efforts = ("none", "minimal", "low", "medium", "high", "xhigh", "ultra")
    bypass_flags = ("--yolo",)

    @classmethod
    def launch_line(cls, launch: Launch) -> Start:
        # Otherwise it sends the user's personal rules for other agents to its own maker.
        private = {"MUSE_EXPERIMENTAL_FOREIGN_PERSONAL_CONTEXT_KILL": "on"}
        return super().launch_line(launch)._replace(environment=private)


class Kimi(Program):
    program = "kimi"
    bypass_flags = ("--auto",)

    @classmethod
    def launch_line(cls, launch: Launch) -> Start:
        return Start(cls.command(launch.settings), keys={TYPED_PROMPT_KEY: first_prompt(launch)})

    @staticmethod
    def read_screen(screen: Screen) -> Reading:
        """Only its empty input box is known, which is enough to type into."""
        if any(re.fullmatch(r"\s*│ > +│\s*", line) for line in rows(screen)):
            return Reading(UNKNOWN, "")
        return without_input_line(screen)
