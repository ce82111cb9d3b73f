"""The project's own command, one shell line in `config/worktree-acquire/<project-name>`."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...errors import CrewError
from ...home.acquisition import Acquisition
from ...home.layout import Task
from ...host import files, programs
from ...text import tail
from ..base import Base
from . import command_file
from .base import Provider, Tree
from .running import run_for

_PLACEHOLDER = "<slug>"
# The shell reports where it ended, even if the line exits, sets a trap of its own, or outlives us.
_WRAPPER = """__bosun_line=$1 __bosun_report=$2; set --; exec 2>&1
__bosun_end() {
    __bosun_status=$?; [ $__bosun_status != 0 ] || builtin pwd -P >| "$__bosun_report"; exit $__bosun_status
}
trap __bosun_end EXIT
trap 'exit 143' TERM HUP INT
eval "$__bosun_line"
__bosun_end
"""


def _line(task: Task, project: Path) -> str:
    file = command_file(task.home, project)
    lines = files.read_lines(file)
    if lines is None:
        cause = "does not exist"
    elif len(lines) != 1:
        cause = "has more than one line" if lines else "is empty"
    elif _PLACEHOLDER not in lines[0]:
        cause = f"does not mention {_PLACEHOLDER}"
    elif "\0" in lines[0]:
        cause = "is not UTF-8 text"
    else:
        return lines[0].replace(_PLACEHOLDER, shlex.quote(task.id))
    hint = f"It must hold one shell line that makes the worktree for {_PLACEHOLDER} and ends in it."
    raise CrewError("invalid-project-command", f"{file} {cause}.", hint)


class ProjectCommand(Provider):
    @classmethod
    def check(cls, task: Task, project: Path) -> None:
        _line(task, project)
        programs.require("bash")

    @property
    def _report(self) -> Path:
        return self.task.home.state / f".{self.task.id}.directory"

    def acquire(self, base: Base, timeout: float) -> Tree:
        line = _line(self.task, self.project.path)
        argv = [programs.require("bash"), "-c", _WRAPPER, "bash", line, str(self._report)]
        with self.project.locked():
            self.tidy()
            status, output, _ = run_for(self.task, argv, self.project.path, timeout)
        if status == 0 and (tree := self.recover({})):
            return tree
        how = {None: f"was stopped after {timeout:g} s", 0: "did not say where it ended (it must not use exec)"}
        raise CrewError(
            "project-command-timeout" if status is None else "project-command-failed",
            f"The project's command {how.get(status, f'failed with exit status {status}')}: {line}\n{tail(output)}\n",
            "Whatever it made was left as it is.",
            command_status=status,
        )

    def recover(self, notes: Mapping[str, str]) -> Tree | None:
        directory = files.read(self._report) or ""
        return Tree(Path(directory[:-1])) if directory.endswith("\n") else None

    def tidy(self) -> None:
        self._report.unlink(missing_ok=True)

    def furnish(self, tree: Path) -> bool:
        self.tidy()
        return False

    def release(self, acquired: Acquisition, salvaged: Sequence[str]) -> None:
        self.tidy()
        super().release(acquired, salvaged)
