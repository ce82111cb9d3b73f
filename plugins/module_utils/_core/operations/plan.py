"""How every operation runs: one `Plan` a task, which is the only thing that knows about check mode."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from ..errors import CrewError, UsageError, as_crew_error
from ..home import locks
from ..home.layout import Home, Task
from ..home.wakes import Queue, Wake

Options = Mapping[str, Any]
Result = dict[str, Any]
T = TypeVar("T")

TASK_KEYS = [
    "id",
    "project",
    "brief",
    "brief_file",
    "harness",
    "command",
    "kind",
    "mode",
    "base",
    "provider",
    "backend",
    "model",
    "effort",
    "env",
    "bypass_permissions",
]
"""What an entry of `tasks` may hold. Each operation takes the keys that it needs, so one list serves a whole play."""

_WORKERS = 8
_SECONDS_TO_WAIT_FOR_A_TASK = 300


def given(options: Options) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


class Call:
    """One call of an operation, on any number of tasks."""

    def __init__(self, options: Options, check: bool) -> None:
        self.options = given(options)
        self.check = check
        self._shared: dict[Hashable, tuple[threading.Lock, list[Any]]] = {}

    @cached_property
    def home(self) -> Home:
        return Home.named(self.options.get("home"), self.options.get("parent_route", False))

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Work that the call's tasks share, such as a fetch. Its failure is shared too."""
        lock, outcome = self._shared.setdefault(key, (threading.Lock(), []))
        with lock:
            if not outcome:
                try:
                    outcome.append(compute())
                except CrewError as error:
                    outcome.append(error)
        if isinstance(outcome[0], CrewError):
            raise outcome[0]
        value: T = outcome[0]
        return value

    def entries(self, default: Callable[[], list[str]] | None = None) -> list[dict[str, Any]]:
        """The tasks that were named, as mappings."""
        named = [self.options["task"]] if "task" in self.options else self.options.get("tasks")
        if named is None:
            if default is None:
                raise UsageError("no-task", "No task was named.", "Give task, or a list as tasks.")
            named = default()
        entries: dict[str, dict[str, Any]] = {}
        for entry in (given(item) if isinstance(item, Mapping) else {"id": item} for item in named):
            if isinstance(entry.get("id"), str):
                entry["id"] = entry["id"].strip()
            unknown = [key for key in entry if key not in (*TASK_KEYS, "message", "message_id")]
            if unknown or "id" not in entry:
                problem = f"has the unknown key {unknown[0]!r}" if unknown else "has no id"
                raise UsageError("invalid-task", f"A task {problem}.", f"Its keys are: {', '.join(TASK_KEYS)}.")
            if entries.setdefault(str(entry["id"]), entry) != entry:
                raise UsageError("invalid-task", f"Task {entry['id']} is listed twice, differently.", "Keep one.")
        return list(entries.values())

    def for_each(self, handle: Callable[[Plan], None], entries: Sequence[Options]) -> Result:
        """Give each task its own verdict: one failure stops no other."""
        earlier = {row.get("id"): row for row in self.options.get("after", ())}
        plans = [Plan(self, entry, earlier.get(str(entry["id"]), {})) for entry in entries]
        if len(plans) > 1:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(_WORKERS) as pool:
                rows = list(pool.map(lambda plan: plan.carry_out(handle), plans))
        else:
            rows = [plan.carry_out(handle) for plan in plans]
        failures = [row for row in rows if row["failed"]]
        result: Result = dict(rows[0]) if len(rows) == 1 else {}
        result.update(
            changed=any(plan.actions for plan in plans),
            failed=bool(failures),
            tasks=rows,
            actions=[f"{plan.id}: {action}" for plan in plans for action in plan.actions],
            warnings=[f"{plan.id}: {warning}" for plan in plans for warning in plan.warnings],
            summary=[f"{row['id']}: {row['summary']}" for row in rows],
        )
        if failures:
            result["msg"] = "\n".join(f"{row['id']}: {row['msg']}" for row in failures)
            result["reason"] = failures[0]["reason"]
            result["exit_status"] = min(row["exit_status"] for row in failures)
        return result


class Plan:
    """What one task's operation found and changes.

    Every change goes through `do`, which in check mode only writes it down. So check mode runs the same code,
    and the diff is the list of what was written down.
    """

    def __init__(self, call: Call, entry: Options, earlier: Options) -> None:
        self.call = call
        self.home = call.home
        self.entry = entry
        self.id = str(entry["id"])
        self.options: Options = {**call.options, **entry}
        self.earlier = earlier
        """What an earlier operation of the same run reported for this task."""
        self.facts: Result = {}
        self.actions: list[str] = []
        self.warnings: list[str] = []
        self.summary = ""
        self._wakes: list[Wake] = []

    @cached_property
    def task(self) -> Task:
        return self.home.task(self.options["id"])

    @property
    def foreseen(self) -> Options:
        """In check mode, what an earlier operation would have done; a real run finds that on disk."""
        return self.earlier if self.call.check else {}

    def passed_on(self, *names: str) -> dict[str, Any]:
        return {name: self.options[name] for name in names if name in self.options}

    def do(self, action: str, apply: Callable[..., T], *arguments: Any) -> T | None:
        outcome = self.quietly(apply, *arguments)
        self.actions.append(action)
        return outcome

    def quietly(self, apply: Callable[..., T], *arguments: Any) -> T | None:
        """Bookkeeping that is not worth reporting, or is part of an action that is reported."""
        return None if self.call.check else apply(*arguments)

    def wake(self, kind: str, key: str, payload: str) -> None:
        """Call this through `do`. The notifier is told last, when no lock is held, since it may run `bosun` itself."""
        self._wakes += filter(None, [Queue(self.home).append(kind, key, payload)])

    def locked(self, path: Path, timeout: float | None = None) -> AbstractContextManager[None]:
        return nullcontext() if self.call.check else locks.held(path, timeout)

    def patiently_locked(self, path: Path) -> AbstractContextManager[None]:
        return self.locked(path, _SECONDS_TO_WAIT_FOR_A_TASK)

    def sweep(self, lock: Path) -> None:
        """Clear what a killed run left of a lock that this run may have had no need to take."""
        if locks.remnants(lock):
            with self.patiently_locked(lock):
                pass

    @contextmanager
    def controlling(self) -> Iterator[None]:
        """Be the only one to spawn, relaunch, tear down or restore this task."""
        with self.patiently_locked(self.task.control_lock), self.patiently_locked(self.task.spawn_lock):
            for lock in (self.task.ring_lock, self.task.meta_lock, self.home.task_set_lock, self.home.registry_lock):
                self.sweep(lock)
            yield

    def lacks_folders(self, home: Home) -> bool:
        """As it was when the call began, so that all its tasks say the same."""
        return bool(self.call.once(("folders", home.state), home.missing_folders))

    def create_home(self, home: Home) -> None:
        if self.lacks_folders(home):
            self.do(f"create the folders of {home.root}", home.create)

    def carry_out(self, handle: Callable[[Plan], None]) -> Result:
        if self.earlier.get("failed") or self.earlier.get("typed"):
            return dict(self.earlier)
        failure: Result = {}
        try:
            try:
                handle(self)
            finally:
                self.warnings += filter(None, map(Queue(self.home).notify, self._wakes))
        except (CrewError, OSError) as error:
            failure = as_crew_error(error).as_result()
            self.summary = f"{'refused' if failure.get('refused') else 'failed'} ({failure['reason']})"
        actions = [*self.earlier.get("actions", ()), *self.actions]
        return {
            **self.earlier,
            "id": self.id,
            "changed": bool(actions),
            "failed": False,
            "actions": actions,
            "warnings": [*self.earlier.get("warnings", ()), *self.warnings],
            "summary": self.summary or self.earlier.get("summary", "nothing to do"),
            **self.facts,
            **failure,
        }
