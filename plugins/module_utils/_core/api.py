"""The one door into the core, for the modules, the command, and a parent that reaches a remote secondmate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from .errors import CrewError, as_crew_error
from .operations.plan import Call, Options, Result
from .text import printable

# Each module, and the function under `operations` that does its work. They are imported on use.
OPERATIONS = {
    "agent_launch": "launch.run",
    "crew_info": "status.run",
    "doorbell_ring": "ring.run",
    "guarded_teardown": "teardown.run",
    "home_supervise": "supervise.run",
    "host_info": "doctor.run",
    "inbox_enqueue": "enqueue.run",
    "salvage_purge": "purge.run",
    "salvage_restore": "restore.run",
    "secondmate_entry": "secondmates.entry.run",
    "secondmate_home": "secondmates.provision.run",
    "terminal_info": "terminal.describe",
    "terminal_input": "terminal.type_input",
    "worktree_acquire": "acquire.run",
}

Step = tuple[str, Options]


def call(operation: str, options: Options, check: bool = False) -> Result:
    """Run an operation. Failure is a result too, and all of it is plain values that are safe to print."""
    module, _, function = OPERATIONS[operation].rpartition(".")
    try:
        result = getattr(import_module(f".operations.{module}", __package__), function)(Call(options, check))
    except (CrewError, OSError) as error:
        result = as_crew_error(error).as_result()
    return {"changed": False, "failed": False, **_cleaned(result)}


def chain(steps: Sequence[Step], check: bool = False) -> Result:
    """Run operations in turn, as a role does. Each is told what the one before it did for each task."""
    results: list[Result] = []
    for operation, options in steps:
        results.append(call(operation, {**options, "after": results[-1]["tasks"]} if results else options, check))
        if "tasks" not in results[-1]:
            break
    return merged(results)


def merged(results: Sequence[Result]) -> Result:
    """The last step's result, with what all the steps changed and warned of."""
    lists = {key: [item for result in results for item in result.get(key, ())] for key in ("actions", "warnings")}
    return {**results[-1], **lists, "changed": any(result["changed"] for result in results)}


def _cleaned(value: Any) -> Any:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, Mapping):
        return {printable(key): _cleaned(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_cleaned(item) for item in value]
    return value
