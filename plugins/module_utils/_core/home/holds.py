"""Captain holds: decisions that firstmate keeps in its backlog, through the `tasks-axi` program."""

from __future__ import annotations

import re
import shlex

from ..errors import CrewError
from ..host import programs
from ..text import one_line, tail
from .layout import Task

_SOURCE = "a steer sent by bosun.crew"


def find_open(task: Task, key: str) -> str | None:
    """The open hold that a key names."""
    program = programs.find("tasks-axi")
    for name in (key, f"{task.id}-decision-{key}") if program else ():
        shown = programs.run([str(program), "show", name, "--full"], cwd=task.home.root)
        fields = dict(re.findall(r"^\s*(hold_kind|state): *\"?([\w-]+)", shown.stdout, re.MULTILINE))
        if shown.returncode == 0 and fields.get("hold_kind") == "captain" and fields.get("state", "done") != "done":
            return name
    return None


def _command(task: Task) -> list[str]:
    return [str(task.home.root / "bin" / "fm-captain-hold.sh"), "answers", "--source", _SOURCE]


def answer(task: Task, hold: str, text: str) -> None:
    environment = {**programs.inherited_environment(), "FM_HOME": str(task.home.root)}
    done = programs.run(_command(task), cwd=task.home.root, env=environment, stdin=f"{hold}\t{one_line(text)}\t\n")
    if done.returncode:
        raise CrewError("hold-not-closed", tail(done.stderr + done.stdout) or f"exit status {done.returncode}", "")


def command_by_hand(task: Task, hold: str) -> str:
    return f"printf '%s\\t%s\\t\\n' {shlex.quote(hold)} 'YOUR ANSWER' | {shlex.join(_command(task))}"
