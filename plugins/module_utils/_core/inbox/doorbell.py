"""The doorbell's one line, and what can come of ringing it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

RUNG = "rung"
SKIPPED = "skipped"
FAILED = "failed"
HELD = "held"
"""The only outcome that spends no attempt of the ladder. The watcher tries again within seconds."""


def line(inbox: Path) -> str:
    """It never carries the message, and the leading colon makes it harmless in a shell."""
    quoted = "'" + str(inbox).replace("'", "'\\''") + "'"
    return (
        f": Firstmate instruction waiting: list {quoted}/*.msg and, in numeric order, read and act on each, "
        f"then mv each handled file to {quoted}/handled/."
    )


class Notice(NamedTuple):
    """What a harness is asked to announce."""

    line: str
    newest: str
    """The name of the newest unhandled record."""
    repeat: bool
    """Whether every waiting record has been announced before. A repeat waits for a busy agent."""
    step: str = ""
    """Names this step of the ladder, so that a retry after a crash is known. Empty for a ring on demand."""


class Ring(NamedTuple):
    outcome: str
    reason: str = ""
    """A stable word for why it was not rung, such as `draft`, `dialog`, `busy` or `dead`."""
    detail: str = ""
