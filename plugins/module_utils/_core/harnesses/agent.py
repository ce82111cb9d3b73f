"""A launched agent: its harness, its terminal and its processes, seen together."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property

from .. import backends
from ..backends.base import Look, Presence
from ..errors import CrewError
from ..home.layout import Task
from ..home.record import Record
from ..host import processes, reaper
from ..host.processes import Process
from ..inbox.doorbell import FAILED, SKIPPED, Notice, Ring
from . import recorded
from .base import DEAD, UNKNOWN, Reading

PROCESS_KEY = "bosun_process"
"""The record key of the launched process, as `<pid> <start time>`. A record that firstmate wrote has none."""

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "fish", "tcsh")


def recorded_process(value: str) -> Process | None:
    pid, _, started = value.partition(" ")
    return processes.running(int(pid), started) if pid.isdigit() else None


def _only_waits(process: Process) -> bool:
    """Whether this is a shell at its prompt, or the Treehouse process that holds one open."""
    program, *arguments = processes.table.arguments(process.pid) or [""]
    name = os.path.basename(program).lstrip("-")
    return process.name == "treehouse" or (name in _SHELLS and all(word.startswith("-") for word in arguments))


class Agent:
    def __init__(self, task: Task, record: Record) -> None:
        self.task = task
        self.record = record
        self.endpoint = backends.endpoint(task, record)
        self.harness = recorded(record)(task, record, self.endpoint)

    @cached_property
    def look(self) -> Look:
        return self.endpoint.look()

    def process(self) -> Process | None:
        """The process that was launched, if it still runs; for firstmate's tasks, that of the terminal."""
        if PROCESS_KEY not in self.record:
            return processes.table.get(self.look.pid) if self.look.pid else None
        return recorded_process(self.record[PROCESS_KEY])

    def leaders(self) -> list[Process]:
        process = self.process()
        return [process] if process else []

    def trouble(self) -> Reading | None:
        """`DEAD` on proof, `UNKNOWN` if the agent may live but cannot be reached, and None if it is there."""
        presence, process = self.look.presence, self.process()
        if PROCESS_KEY in self.record and process is None:
            return Reading(DEAD, detail="its process has ended")
        if presence is Presence.UNKNOWN:
            return Reading(UNKNOWN, detail=f"its terminal could not be checked: {self.look.detail}")
        if presence is not Presence.OPEN:
            where = (
                "another program has its terminal's address" if presence is Presence.FOREIGN else "its terminal is gone"
            )
            return (
                Reading(UNKNOWN, detail=f"{where}, but process {process.pid} runs")
                if process
                else Reading(DEAD, detail=where)
            )
        # firstmate types its agents into a shell, which outlives them.
        typed_in = process and PROCESS_KEY not in self.record
        if process and typed_in and all(map(_only_waits, processes.family([process.pid], processes.table.all()))):
            return Reading(DEAD, detail="only a shell is left in its terminal")
        missing = self.harness.missing_part()
        return Reading(DEAD, detail=missing) if missing else None

    def read(self) -> Reading:
        try:
            return self.trouble() or self.harness.read()
        except CrewError as error:
            return Reading(UNKNOWN, detail=error.found)

    def ring(self, notice: Notice) -> Ring:
        return self._if_there(self.harness.ring, notice)

    def foresee(self, notice: Notice) -> Ring:
        """What `ring` would return now. It writes nothing, to the home or to the agent."""
        return self._if_there(self.harness.foresee, notice)

    def _if_there(self, ring: Callable[[Notice], Ring], notice: Notice) -> Ring:
        try:
            trouble = self.trouble()
            if trouble is None:
                return ring(notice)
        except CrewError as error:
            return Ring(FAILED, error.reason, error.found)
        return Ring(SKIPPED if trouble.state == DEAD else FAILED, trouble.state, trouble.detail)

    def stop(self) -> None:
        """End the agent and everything that it started. Its terminal stays."""
        leaders = self.leaders()
        self.harness.interrupt()
        reaper.reap(self.task.marker, leaders)
        self.harness.clean_up()

    def close_terminal(self) -> None:
        """Close it if it is ours."""
        if self.endpoint.look().presence not in (Presence.OPEN, Presence.EXITED):
            return
        try:
            self.endpoint.close()
        except CrewError:
            if self.endpoint.look().presence not in (Presence.GONE, Presence.FOREIGN):
                raise
