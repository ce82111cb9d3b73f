"""Claude Code. It extends a repository's trust to its worktrees by itself."""

from __future__ import annotations

import json
import os
import re
import shlex
from pathlib import Path

from ..backends.base import Screen
from . import notes, screens, spellings
from .agent import PROCESS_KEY
from .base import IDLE, WAITING, WORKING, Launch, Reading, Start
from .program import Program, first_prompt

_SESSIONS_KEY = "bosun_claude_sessions"
_STATES = {"idle": IDLE, "busy": WORKING, "waiting": WAITING}


def _pattern(path: Path) -> str:
    """A rule's path is a gitignore pattern, and takes two slashes to be absolute."""
    return "/" + re.sub(r"([*?\[\]\\])", r"\\\1", str(path))


def _settings(launch: Launch) -> dict[str, object]:
    """These add to the user's own. `--add-dir` would not do: it opens a dialog, and still asks before a move."""
    writable = [f"{_pattern(launch.task.inbox)}/**", _pattern(launch.ledger), _pattern(launch.task.report)]
    rules = [
        *(f"Read({path})" for path in (_pattern(launch.brief), *writable)),
        *(f"Edit({path})" for path in writable),
        *(f"Bash({command})" for command in spellings.acknowledgements(launch.task.inbox, "*.msg")),
    ]
    # The hook runs again after /clear, so a relaunch resumes the conversation that was on show.
    note_session = {"type": "command", "command": f"cat >{shlex.quote(str(notes.place(launch.task)))}"}
    return {"permissions": {"allow": rules}, "hooks": {"SessionStart": [{"hooks": [note_session]}]}}


class Claude(Program):
    program = "claude"
    effort_flag = "--effort"
    efforts = ("low", "medium", "high", "xhigh", "max")
    bypass_flags = ("--dangerously-skip-permissions",)

    @classmethod
    def launch_line(cls, launch: Launch) -> Start:
        settings = launch.temp / "claude-settings.json"
        settings.write_text(json.dumps(_settings(launch)))
        argv = [*cls.command(launch.settings), "--settings", str(settings)]
        last = notes.left_by_last_launch(launch)
        if os.path.isfile(str(last.get("transcript_path"))):
            argv += [f"--resume={last.get('session_id')}", first_prompt(launch, resumed=True)]
        else:
            # It adds its standard input to the prompt, and then reads keys from the terminal.
            argv = ["/bin/sh", "-c", 'exec "$@" <"$0"', str(launch.brief), *argv, first_prompt(launch)]
        config = launch.settings.environment.get("CLAUDE_CONFIG_DIR") or launch.settings.user_home / ".claude"
        # On a screen without styles, a suggested prompt could not be told from a person's draft.
        environment = {"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false"}
        return Start(argv, environment, {_SESSIONS_KEY: str(launch.directory / config / "sessions")})

    @staticmethod
    def read_screen(screen: Screen) -> Reading:
        return screens.read_ruled(
            screen,
            prompt="❯|(?=!)",  # noqa: RUF001
            busy=r"^  .*· esc to interrupt|^[·✢✳✶✻✽*] \S[^\n]*…",
            placeholder=r'Try ".*"|Press up to edit queued messages',
        )

    def reported(self) -> Reading | None:
        """What `claude agents --json` prints, from the file behind it: that is quicker, and writes nothing."""
        if _SESSIONS_KEY not in self.record:
            return None
        pid = self.record.get(PROCESS_KEY, "").partition(" ")[0]
        session = notes.read(Path(self.record[_SESSIONS_KEY], f"{pid}.json"))
        state = _STATES.get(str(session.get("status")))
        return Reading(state, detail=str(session.get("waitingFor") or "")) if state else None
