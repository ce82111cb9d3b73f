"""JSON that an agent program wrote. It is not ours, so whatever cannot be read counts as not said."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..home.layout import Task
from ..home.record import Record
from .base import IDLE, WAITING, WORKING, Launch, Reading


def read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def place(task: Task) -> Path:
    """Where a program notes its conversation and state for us. Unlike the temp directory, this outlasts a reboot."""
    return task.inbox / ".agent"


def of_launch(task: Task, record: Record) -> dict[str, Any]:
    """The note, unless it is from another launch than this record's."""
    note = read(place(task))
    return note if note.get("launch", "") == record.get("spawn_gen") else {}


def left_by_last_launch(launch: Launch) -> dict[str, Any]:
    return read(place(launch.task)) if launch.previous else {}


def write_extension(launch: Launch, source: str, values: Mapping[str, object]) -> Path:
    """Write JavaScript for the program to load. It gets the values as `task`, and calls `report(state, session)`."""
    task = {**values, "note": str(place(launch.task)), "launch": launch.generation}
    path = launch.temp / "bosun.js"
    path.write_text(f"""import * as fs from "node:fs"
const task = {json.dumps(task)}
function report(state, session) {{
  try {{
    fs.writeFileSync(task.note + ".tmp", JSON.stringify({{ launch: task.launch, state, session }}))
    fs.renameSync(task.note + ".tmp", task.note)
  }} catch {{}} // The screen is read instead.
}}
{source}""")
    return path


def reported_by_extension(task: Task, record: Record) -> Reading | None:
    state = of_launch(task, record).get("state")
    return Reading(state) if state in (IDLE, WORKING, WAITING) else None
