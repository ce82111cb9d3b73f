"""Running a verb's steps, here or on other hosts."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Any

from .. import api
from ..api import Step
from ..errors import CrewError, UsageError
from ..operations.plan import Result
from ..text import nearest
from . import output

Remote = Callable[[Sequence[Step], bool, "str | None", "str | None"], "dict[str, Result]"]
Results = dict[str, Result]
"""By host. This machine has no name."""


class Session:
    def __init__(self, given: Namespace, remote: Remote | None) -> None:
        self.given = given
        self.host: str | None = given.host
        self.is_remote = bool(given.host or given.inventory)
        self._remote = remote

    def options(self, *names: str, **more: Any) -> dict[str, Any]:
        return {**{name: getattr(self.given, name) for name in ("home", *names)}, **more}

    def require_installation(self) -> Remote:
        if self._remote is None:
            raise UsageError("not-installed", "This copy of bosun works on its own host only.", "Install bosun-crew.")
        return self._remote

    def run(self, *steps: Step) -> Results:
        if not self.is_remote:
            return {"": api.chain(steps, self.given.check)}
        return self.require_installation()(steps, self.given.check, self.host, self.given.inventory)

    def with_progress(self, *steps: Step) -> Results:
        with output.progress(self.given.verb, wanted=not self.given.json):
            return self.run(*steps)

    def report(self, results: Results) -> int:
        return output.report(results, self.given.json, self.given.check)

    def carry_out(self, *steps: Step) -> int:
        return self.report(self.with_progress(*steps))

    def choose_host(self, task_ids: Sequence[str] = ()) -> None:
        """Given an inventory and no host, take its only host, or the only one that has these tasks."""
        if self.host or not self.is_remote:
            return
        hosts = self.with_progress(("crew_info", self.options()))
        known = {host: {row["id"] for row in result.get("tasks", ())} for host, result in hosts.items()}
        found = [host for host in hosts if len(hosts) == 1 or known[host].intersection(task_ids)]
        silent = [host for host, result in hosts.items() if result.get("unreachable")]
        if not found and task_ids and silent:
            raise CrewError("unreachable", f"{', '.join(silent)} could not be asked.", "Name the host with --host.")
        if len(found) != 1 or (len(hosts) > 1 and not known[found[0]].issuperset(task_ids)):
            everything = {task: host for host, tasks in known.items() for task in tasks}
            if not found and task_ids and (close := nearest(task_ids[0], list(everything))):
                hint = f"Did you mean {close}, on {everything[close]}?"
                raise CrewError("unknown-task", f"No host has a task {task_ids[0]}.", hint)
            raise UsageError("no-host", f"The inventory has {', '.join(hosts)}.", "Name one with --host.")
        self.host = found[0]

    def host_over_ssh(self) -> str:
        """The one host that is meant, or nothing if that is this machine."""
        hosts = self.with_progress(("host_info", {})) if self.is_remote else {}
        if len(hosts) > 1:
            raise UsageError("no-host", f"That is several hosts: {', '.join(hosts)}.", "Name one with --host.")
        self.host = next((host for host, result in hosts.items() if result["failed"] or result["ssh"]), None)
        self.is_remote = bool(self.host)
        return self.host or ""

    def command_line(self, host: str, words: Sequence[str]) -> str:
        """A command that a person can paste, which goes to the same home as this one."""
        flags = (("--home", self.given.home), ("-i", self.given.inventory), ("--host", host))
        return shlex.join(["bosun", *words, *(word for flag in flags if flag[1] for word in flag)])
