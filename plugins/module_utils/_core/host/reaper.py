"""Telling a task's processes from everybody else's, and ending them."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import CrewError
from . import processes
from .processes import Process
from .programs import TASK_MARKER

_SECONDS_TO_EXIT = 3
_KILL_ROUNDS = 5
_WATCHER = re.compile(r"bosun(\.py)? (--run operations\.watching|watch)( |$)")


def describe(process: Process) -> str:
    return f"{process.pid} ({process.name})"


def _caller_and_ancestors(everyone: list[Process]) -> set[int]:
    parents = {process.pid: process.parent for process in everyone}
    lineage, pid = set(), os.getpid()
    while pid and pid not in lineage:
        lineage.add(pid)
        pid = parents.get(pid, 0)
    return lineage


def _session(process: Process) -> int | None:
    try:
        return os.getsid(process.pid)
    except OSError:
        return None


def owned(marker: str, leaders: Iterable[Process] = (), everyone: list[Process] | None = None) -> list[Process]:
    """A task's processes: its leaders, their sessions, whatever carries its marker, and the descendants of those."""
    everyone = everyone or processes.table.all()
    identities = {(leader.pid, leader.started) for leader in leaders}
    roots = {process.pid for process in everyone if (process.pid, process.started) in identities}
    roots |= {process.pid for process in everyone if _session(process) in roots}
    marked = processes.table.carrying(f"{TASK_MARKER}={marker}", everyone)
    members = processes.family(roots | marked, everyone)
    # A tmux server that the agent started hands the marker to every pane, a person's too.
    shared = [process.pid for process in members if _serves_others(process)]
    # It may also be the server that the task's own terminal is on, so a leader's family ends only at another.
    led = processes.family(roots.difference(shared), [process for process in everyone if process.pid not in shared])
    spared = {process.pid for process in processes.family(shared, everyone)} - {process.pid for process in led}
    spared |= _caller_and_ancestors(everyone)
    if any(process.pid == os.getpid() for process in members):
        # An agent that ends its own task: what we run meanwhile, for other tasks too, carries its marker.
        spared |= {process.pid for process in processes.family([os.getpid()], everyone)}
    return [process for process in members if process.pid not in spared]


def _serves_others(process: Process) -> bool:
    """Whether this is a tmux server or a home's watcher."""
    if process.name == "tmux: server" or (process.name == "tmux" and _session(process) == process.pid):
        return True
    may_be_ours = process.name.lower().startswith(("python", "bosun"))
    return may_be_ours and bool(_WATCHER.search(" ".join(processes.table.arguments(process.pid))))


def bystanders(directory: Path, marker: str, leaders: Iterable[Process] = ()) -> list[Process]:
    """Processes that are not the task's, nor the caller's, and have their working directory in this one."""
    everyone = processes.table.all()
    known = _caller_and_ancestors(everyone) | {process.pid for process in owned(marker, leaders, everyone)}
    others = [process for process in everyone if process.pid not in known]
    inside = {pid for pid, cwd in processes.table.directories(others).items() if f"{cwd}/".startswith(f"{directory}/")}
    inside -= processes.table.piped_from(_caller_and_ancestors(everyone), inside)
    found = [process for process in others if process.pid in inside]
    # A prompt's `git status` passes through in a moment; a shell or an editor stays.
    wait_for_exit(found, 0.2)
    return [process for process in found if processes.running(process.pid, process.started)]


def reap(marker: str, leaders: Iterable[Process] = ()) -> None:
    """End a task's processes. Each round looks again, since a dying process can start another."""
    known = list(leaders)
    for signals in [(signal.SIGTERM, signal.SIGCONT)] + [(signal.SIGKILL,)] * _KILL_ROUNDS:
        victims = owned(marker, known)
        if not victims:
            return
        for victim in victims:
            for number in signals:
                if processes.running(victim.pid, victim.started):
                    with suppress(ProcessLookupError, PermissionError):
                        os.kill(victim.pid, number)
        known += victims
        wait_for_exit(victims, _SECONDS_TO_EXIT)
    if survivors := ", ".join(map(describe, owned(marker, known))):
        found = f"These processes would not end: {survivors}."
        raise CrewError("processes-survive", found, "End them, then try again.")


def wait_for_exit(awaited: list[Process], timeout: float) -> bool:
    return processes.wait_until(lambda: not any(processes.running(p.pid, p.started) for p in awaited), timeout)
