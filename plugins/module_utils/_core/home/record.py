"""The task record, `state/<id>.meta`: `key=value` lines. Keys that we do not know are kept."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from ..errors import Finding, Refusal, UsageError
from ..host import files
from .layout import Task

Record = Mapping[str, str]

_REQUIRED = ("window", "worktree", "project")


def pairs(text: str) -> list[tuple[str, str]]:
    split = (line.partition("=") for line in text.split("\n"))
    return [(key, value) for key, separator, value in split if separator]


def render(values: Mapping[str, object]) -> str:
    for key, value in values.items():
        if "\n" in str(value):
            raise UsageError("invalid-value", f"The value of {key} has a line break in it.", "Give it on one line.")
    return "".join(f"{key}={value}\n" for key, value in values.items())


def load(task: Task, path: Path | None = None) -> Record | None:
    path = path or task.meta
    if path.is_symlink() or (os.path.lexists(path) and not path.is_file()):
        raise _invalid(path, "is not a regular file")
    text = files.read(path)
    if text is None:
        return None
    lines = pairs(text)
    record, keys = dict(lines), [key for key, _ in lines]
    for key in _REQUIRED:
        if keys.count(key) != 1 or not record[key]:
            raise _invalid(path, f"needs exactly one value for {key}")
    if "\0" in text or not (os.path.isabs(record["worktree"]) and os.path.isabs(record["project"])):
        raise _invalid(path, "needs absolute paths for worktree and project")
    if record.get("endpoint_task_id", task.id) != task.id:
        raise _invalid(path, f"belongs to task {record['endpoint_task_id']}")
    return record


def require(task: Task) -> Record:
    record = load(task)
    if record is None:
        task.home.require()
        raise task.unknown()
    return record


def is_scout(record: Record) -> bool:
    return record.get("kind") == "scout"


def is_secondmate(record: Record) -> bool:
    return record.get("kind") == "secondmate"


def is_remote(record: Record) -> bool:
    return "remote_host" in record


def _invalid(path: Path, why: str) -> Refusal:
    return Refusal(Finding("invalid-record", f"The task record {path} {why}", "Mend it by hand."))
