"""The brief: the user's instructions, then what every agent must know about its inbox and status file."""

from __future__ import annotations

import shlex
from pathlib import Path

from ..errors import UsageError
from ..host import files
from ..text import utc
from .layout import Task

LARGEST = 16 * 1024 * 1024
_SEPARATOR = "<!-- bosun.crew added what follows. -->"

_DELIVERY = {
    "local-only": "Do not push and do not open a pull request.",
    "direct-PR": "When it is ready, push the branch and open a pull request.",
    "no-mistakes": "When it is ready, ship it through the no-mistakes pipeline.",
}
MODES = tuple(_DELIVERY)
KINDS = ("ship", "scout")


def normalised(text: str, source: str = "The brief") -> str:
    content = text.encode(errors="surrogateescape")
    if len(content) > LARGEST:
        raise UsageError("brief-too-large", f"{source} is over 16 MiB.", "Refer to the bulk of it by path.")
    return files.decode_handwritten(content, source)


def instructions(path: Path) -> str:
    """The user's part of a brief."""
    text = normalised(files.read(path) or "", str(path))
    before, separator, _ = text.rpartition(_SEPARATOR)
    return before if separator else text


def delivery(task: Task, kind: str, mode: str, branch: str) -> str:
    if kind == "scout":
        return f"# Delivery\n\nYou are a scout, and your worktree is scratch. Write your findings to {task.report}."
    return (
        f"# Delivery\n\nDelivery contract: mode={mode}\n\n"
        f"Work only in your worktree. Commit on the branch `{branch}`; create it if HEAD is detached. {_DELIVERY[mode]}"
    )


def compose(text: str, duties: str, inbox: Path, ledger: Path) -> str:
    quoted = shlex.quote(str(inbox))
    return f"""{text.strip() and text.rstrip()}

{_SEPARATOR}

{duties}

# Status

Report by appending one line at a time to {shlex.quote(str(ledger))}, as `<verb>: <note>`. The verbs are `working`,
`needs-decision`, `blocked`, `paused`, `done` and `failed`. Give a question a key, so that it can be answered:
`needs-decision [key=<slug>]: <question>`.

# Firstmate instruction inbox

Further instructions arrive as numbered files in {quoted} (also in `$FM_TASK_INBOX`). A message is all that follows
the first line that is exactly `--`.

- Look there when a line starting `: Firstmate instruction waiting` reaches you, and at natural pauses in your work.
- Read and act on each `*.msg` in numeric order.
- Then move it: `mv {quoted}/NNN.msg {quoted}/handled/`. The move is your acknowledgement. Without it you are rung
  again, and then reported as stuck.
- An empty inbox needs nothing.
"""


def progress_note() -> str:
    return (
        f"\n## Progress note ({utc()})\n\nYou were restarted. The worktree is as it was left. "
        "Drain your inbox first, then look at what is already done and carry on."
    )


def replace(path: Path, text: str) -> None:
    """Write a brief, and keep an earlier one with other instructions beside it."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    earlier = files.read(path)
    if earlier and not text.startswith(earlier.rpartition(_SEPARATOR)[0] or earlier.rstrip()):
        files.write(path.with_name(f"{path.stem}.{path.stat().st_mtime_ns}.md"), earlier)
    files.write(path, text)
