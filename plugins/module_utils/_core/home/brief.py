"""The brief: the user's instructions, then what every agent must know about its inbox and status file."""

from __future__ import annotations

import re
import shlex
from pathlib import Path

from ..errors import UsageError
from ..host import files
from ..text import utc
from .layout import Task

_SEPARATOR = "<!-- bosun.crew added what follows. -->"
_INBOX_HEADING = "# Firstmate instruction inbox"
_SCOUT = "You are a scout, and your worktree is scratch."
_NOTE = "## Progress note"

_DELIVERY = {
    "local-only": "Do not push and do not open a pull request.",
    "direct-PR": "When it is ready, push the branch and open a pull request.",
    "no-mistakes": "When it is ready, ship it through the no-mistakes pipeline.",
}
MODES = tuple(_DELIVERY)
KINDS = ("ship", "scout")


def normalised(text: str, source: str = "The brief") -> str:
    content = text.encode(errors="surrogateescape")
    if len(content) > files.LARGEST_INPUT:
        raise UsageError("brief-too-large", f"{source} is over 16 MiB.", "Refer to the bulk of it by path.")
    return files.decode_handwritten(content, source)


def without_ours(text: str) -> str:
    """The user's part of a brief. One that was copied from another task would name that task's inbox."""
    before, separator, _ = text.rpartition(f"\n\n{_SEPARATOR}\n\n# ")
    return before if separator else text


def instructions(path: Path) -> str:
    return without_ours(normalised(files.read(path) or "", str(path)))


def gives(path: Path, text: str) -> bool:
    """Whether these are the instructions of that brief. A brief that needed none of our sections ends in notes."""
    written, wanted = instructions(path).rstrip(), text.rstrip()
    return written == wanted or (written.startswith(wanted) and written[len(wanted) :].lstrip().startswith(_NOTE))


def stated_mode(text: str) -> str | None:
    """The mode of a brief that has its own delivery section, as firstmate's have."""
    stated = re.search(r"^Delivery contract: mode=(\S+)", text, re.MULTILINE)
    return stated[1] if stated else None


def terms_given(path: Path) -> dict[str, str]:
    """The kind or the mode that our own section of a brief states."""
    text = files.read(path) or ""
    ours = text[len(without_ours(text)) :]
    mode = stated_mode(ours)
    return {"mode": mode} if mode else {"kind": "scout"} if _SCOUT in ours else {}


def delivery(task: Task, text: str, kind: str, mode: str, branch: str) -> str:
    """The section on what to deliver, unless the text has one."""
    if kind == "scout":
        section = f"# Delivery\n\n{_SCOUT} Write your findings to {task.report}."
        return "" if _names(text, task.report) and "scout" in text.lower() else section
    section = (
        f"# Delivery\n\nDelivery contract: mode={mode}\n\n"
        f"Work only in your worktree. Commit on the branch `{branch}`; create it if HEAD is detached. {_DELIVERY[mode]}"
    )
    return "" if stated_mode(text) else section


def _names(text: str, path: Path) -> bool:
    return str(path) in text or shlex.quote(str(path)) in text


def _status_section(ledger: Path) -> str:
    return f"""# Status

Report by appending one line at a time to {shlex.quote(str(ledger))}, as `<verb>: <note>`. The verbs are `working`,
`needs-decision`, `blocked`, `paused`, `done` and `failed`. Give a question a key, so that it can be answered:
`needs-decision [key=<slug>]: <question>`."""


def _inbox_section(inbox: Path) -> str:
    quoted = shlex.quote(str(inbox))
    return f"""{_INBOX_HEADING}

Further instructions arrive as numbered files in {quoted} (also in `$FM_TASK_INBOX`). A message is all that follows
the first line that is exactly `--`.

- Look there when a line starting `: Firstmate instruction waiting` reaches you, and at natural pauses in your work.
- Read and act on each `*.msg` in numeric order.
- Then move it: `mv {quoted}/NNN.msg {quoted}/handled/`. The move is your acknowledgement. Without it you are rung
  again, and then reported as stuck.
- An empty inbox needs nothing."""


def compose(text: str, duties: str, inbox: Path, ledger: Path) -> str:
    """The text, and then whichever of our sections it lacks."""
    sections = [
        duties,
        "" if "needs-decision" in text and _names(text, ledger) else _status_section(ledger),
        "" if _INBOX_HEADING in text and _names(text, inbox) else _inbox_section(inbox),
    ]
    if not any(sections):
        return text
    return "\n\n".join([text.strip() and text.rstrip(), _SEPARATOR, *filter(None, sections)]) + "\n"


def progress_note(instructions_changed: bool) -> str:
    changed = " The instructions above have changed: read all of them again." if instructions_changed else ""
    return (
        f"\n{_NOTE} ({utc()})\n\nYou were restarted. The worktree is as it was left.{changed} "
        "Drain your inbox first, then look at what is already done and carry on."
    )


def replace(path: Path, text: str) -> None:
    """Write a brief, and keep an earlier one with other instructions beside it."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    earlier = files.read(path)
    if earlier and not text.startswith(f"{without_ours(earlier).rstrip()}\n\n{_SEPARATOR}"):
        files.write(path.with_name(f"{path.stem}.{path.stat().st_mtime_ns}.md"), earlier)
    files.write(path, text)
