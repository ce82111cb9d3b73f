"""Listing salvage, and deleting what is named. Nothing else in the collection destroys work.

Options: task or tasks, older_than (such as 30d), salvage (one name). With none of them it only lists.
"""

from __future__ import annotations

import re
import time
from contextlib import suppress
from pathlib import Path

from ..errors import CrewError, UsageError
from ..home import acquisition, gate
from ..home import record as records
from ..home import salvage as salvages
from ..home.layout import Home
from ..home.mate import Mate
from ..home.salvage import Salvage
from ..host import files
from ..text import age, counted, size
from ..worktrees import pins
from ..worktrees.project import Project
from . import remote
from .plan import Call, Plan, Result

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def run(call: Call) -> Result:
    if call.home.parent_route:
        return call.for_each(_purge_for_remote_parent, call.entries())
    call.home.require()
    by_id, by_age = "task" in call.options or "tasks" in call.options, "older_than" in call.options
    if by_id or by_age:
        gate.refuse_validation_agents()
    if "salvage" in call.options and not by_id:
        raise UsageError("no-task", "A salvage was named without its task.", "Give the task's id too.")
    cutoff = time.time() - _seconds(call.options["older_than"]) if by_age else float("inf")
    owners = {salvage.task.id for whole in (True, False) for salvage in salvages.every(call.home, whole=whole)}
    entries = call.entries(lambda: sorted(owners) if by_age else [])
    result = call.for_each(lambda plan: _purge(plan, cutoff), entries)
    purged = {path for row in result["tasks"] for path in row.get("purged", ())}
    held = [row for row in map(describe, salvages.every(call.home)) if row["path"] not in purged]
    if not by_id and not by_age:
        lines = [f"{row['id']}: {row['name']}, {age(row['age'])} old, {size(row['bytes'])}" for row in held]
        result["summary"] = lines or ["no salvage is held"]
    return {**result, "held": held}


def describe(salvage: Salvage) -> Result:
    manifest: Result = {}
    with suppress(CrewError):
        manifest = salvage.manifest()
    created = manifest.get("created") or salvage.path.stat().st_mtime
    where = {"id": salvage.task.id, "name": salvage.name, "path": str(salvage.path)}
    return {**where, "created": created, "age": max(0, int(time.time() - created)), "bytes": manifest.get("bytes", 0)}


def _seconds(given: object) -> float:
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([smhdw])", str(given).strip())
    if not match:
        raise UsageError("invalid-age", f"{given!r} is not an age.", "Give a number and a unit, such as 12h or 30d.")
    return float(match[1]) * _UNITS[match[2]]


def _purge(plan: Plan, cutoff: float) -> None:
    task = plan.task
    with plan.controlling():
        if acquired := acquisition.stored(task):
            acquired.require_settled(task)
        named = [s for s in salvages.every(plan.home, task.id) if plan.options.get("salvage", s.name) == s.name]
        doomed = [salvage for salvage in named if describe(salvage)["created"] <= cutoff]
        for salvage in doomed:
            _release(plan, salvage)
            plan.quietly(salvages.remember_ending, task, describe(salvage)["created"])
            plan.do(f"delete {salvage.path}", salvage.delete)
        for half in salvages.every(plan.home, task.id, whole=False):
            plan.quietly(half.delete)
    if not named and (nearest := task.nearest(files.names(plan.home.salvage))):
        plan.warnings.append(f"it has no salvage; did you mean {nearest}?")
    plan.facts["purged"] = [str(salvage.path) for salvage in doomed]
    plan.summary = f"purged {counted(len(doomed), 'salvage')}"


def _release(plan: Plan, salvage: Salvage) -> None:
    """Let go of what a salvage holds outside its own folder."""
    record = None
    with suppress(CrewError):
        record = records.load(salvage.task, salvage.record)
    if record and records.is_remote(record):
        remote.forward(plan, record, "salvage_purge", {"salvage": salvage.name})
    elif record and records.is_secondmate(record):
        _delete_home(plan, Mate(record["worktree"]).aside(salvage.name))
    else:
        plan.quietly(_unpin, salvage)


def _purge_for_remote_parent(plan: Plan) -> None:
    _delete_home(plan, Mate(plan.home.root).aside(plan.options["salvage"]))


def _delete_home(plan: Plan, aside: Path) -> None:
    if aside.is_dir():
        for salvage in salvages.every(Home(aside)):
            _release(plan, salvage)
        plan.do(f"delete {aside}", files.remove_tree, aside)


def _unpin(salvage: Salvage) -> None:
    try:
        project = Project(Path(salvage.manifest()["acquisition"]["project"]))
    except (CrewError, KeyError):
        return  # It pinned nothing, or the project has gone and the pins with it.
    pins.unpin(project, salvage.ref)
