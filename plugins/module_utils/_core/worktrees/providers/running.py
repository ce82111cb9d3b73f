"""Running somebody else's program to get a worktree. It may hang, or leave processes behind."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

from ...home.layout import Task
from ...host import processes, programs, reaper

_BYTES_KEPT = 8192


class Ended(NamedTuple):
    status: int | None
    """None if it was stopped at the time limit."""
    out: str
    err: str


def _end_of(file: IO[bytes]) -> str:
    return os.fsdecode(os.pread(file.fileno(), _BYTES_KEPT, max(0, os.fstat(file.fileno()).st_size - _BYTES_KEPT)))


def run_for(task: Task, argv: Sequence[str], directory: Path, timeout: float, **variables: str) -> Ended:
    """What it starts is the task's: ended now if it fails, and otherwise at teardown."""
    # Output goes to files, which a background process can keep open without making us wait.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        child = subprocess.Popen(
            argv,
            cwd=directory,
            env={**programs.inherited_environment(), **variables, programs.TASK_MARKER: task.marker},
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            processes.wait_until(lambda: child.poll() is not None, timeout, longest_pause=0.01)
        finally:
            status = child.poll()
            if status != 0:
                leader = processes.table.get(child.pid) if status is None else None
                reaper.reap(task.marker, [leader] if leader else [])
                child.wait()
        return Ended(status, _end_of(out), _end_of(err))
