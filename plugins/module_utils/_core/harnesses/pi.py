"""pi. It has no permission checks of its own, but it asks for trust, and its extensions can open dialogs."""

from __future__ import annotations

from pathlib import Path

from ..backends.base import Screen
from ..text import without_styles
from . import notes, screens
from .base import WAITING, Launch, Reading, Start
from .program import Program, first_prompt

_EXTENSION = """
export default function (pi) {
  let working = false
  const on = (event, state) =>
    pi.on(event, (_, context) => { report(state(), context.sessionManager.getSessionId()) })
  on("agent_start", () => ((working = true), "working"))
  on("agent_settled", () => ((working = false), "idle"))
  on("ui_prompt_start", () => "waiting")
  on("ui_prompt_end", () => (working ? "working" : "idle"))
}
"""


def _trust_flags(launch: Launch) -> list[str]:
    """Carry the user's decision on the project over to its worktree, for this run only."""
    config = launch.settings.environment.get("PI_CODING_AGENT_DIR") or launch.settings.user_home / ".pi" / "agent"
    decisions = notes.read(Path(launch.directory, Path(config).expanduser(), "trust.json"))
    for path in (launch.directory, launch.project, *launch.project.parents):
        if isinstance(trusted := decisions.get(str(path)), bool):
            return ["--approve" if trusted else "--no-approve"]
    return []


class Pi(Program):
    program = "pi"
    effort_flag = "--thinking"
    efforts = ("off", "minimal", "low", "medium", "high", "xhigh", "max")

    @classmethod
    def launch_line(cls, launch: Launch) -> Start:
        extension = notes.write_extension(launch, _EXTENSION, {})
        session = notes.left_by_last_launch(launch).get("session")
        conversation = ["--session-id", str(session)] if session else [f"@{launch.brief}"]
        flags = [*_trust_flags(launch), "--extension", str(extension), *conversation]
        return Start([*cls.command(launch.settings), *flags, first_prompt(launch, resumed=bool(session))])

    @staticmethod
    def read_screen(screen: Screen) -> Reading:
        # It has no placeholder, and what it draws faint is the hint by which a dialog is known.
        reading = screens.read_ruled(screen._replace(text=without_styles(screen.text)), prompt="", busy=r"^── [⠀-⣿] ")
        # Its dialogs take the input's place between the same two rules.
        if reading.draft and screens.shows_dialog(reading.draft.split("\n")[-1:]):
            return Reading(WAITING)
        return reading

    def reported(self) -> Reading | None:
        return notes.reported_by_extension(self.task, self.record)
