"""Reading the process table: from /proc where there is one, else through `ps` and `lsof`."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ..errors import CrewError
from . import programs


class Process(NamedTuple):
    pid: int
    parent: int
    started: str
    """With the pid, this names one process for ever: pids are reused, also after a reboot."""
    name: str
    asleep: bool


class ProcTable:
    """Linux. Zombies count as gone, and what another user's process hides reads as empty."""

    @cached_property
    def _boot(self) -> str:
        with open("/proc/sys/kernel/random/boot_id") as file:
            return file.read(8)

    @staticmethod
    def _read(pid: int, name: str) -> str:
        try:
            with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
                return os.fsdecode(file.readall())
        except OSError:
            return ""

    def get(self, pid: int) -> Process | None:
        head, _, rest = self._read(pid, "stat").rpartition(") ")
        fields = rest.split()
        # A process whose first thread has ended shows as a zombie while its other threads still run.
        if not fields or (fields[0] in "ZX" and int(fields[17]) <= 1):
            return None
        return Process(pid, int(fields[1]), f"{self._boot}.{fields[19]}", head.partition("(")[2], fields[0] == "S")

    def all(self) -> list[Process]:
        found = (self.get(int(name)) for name in os.listdir("/proc") if name.isdigit())
        return [process for process in found if process]

    def arguments(self, pid: int) -> list[str]:
        return self._read(pid, "cmdline").split("\0")[:-1]

    def carrying(self, variable: str, among: Iterable[Process]) -> set[int]:
        """The pids that were started with `NAME=value` in their environment."""
        return {process.pid for process in among if f"\0{variable}\0" in "\0" + self._read(process.pid, "environ")}

    def directories(self, among: Iterable[Process]) -> dict[int, str]:
        found = {}
        for process in among:
            with suppress(OSError):
                found[process.pid] = os.readlink(f"/proc/{process.pid}/cwd")
        return found

    @staticmethod
    def _pipe(pid: int, descriptor: int) -> str | None:
        with suppress(OSError):
            target = os.readlink(f"/proc/{pid}/fd/{descriptor}")
            return target if target.startswith("pipe:") else None
        return None

    def piped_from(self, writers: set[int], among: set[int]) -> set[int]:
        """The pids that come after one of the writers in a pipeline."""
        pipes = {self._pipe(pid, 1) for pid in writers} - {None} if among else set()
        readers = {pid for pid in among if self._pipe(pid, 0) in pipes}
        return readers | self.piped_from(readers, among - readers) if readers else readers


class PsTable:
    """macOS and the BSDs. The options used mean the same to Linux's `ps`."""

    @staticmethod
    def _lines(program: str, *arguments: str) -> list[str]:
        environment = {**programs.inherited_environment(), "LC_ALL": "C", "TZ": "UTC"}
        found = programs.require(program, path=os.pathsep.join([*os.get_exec_path(), "/bin", "/usr/sbin"]))
        done = programs.run([found, *arguments], env=environment)
        # Both exit with 1 when a process that was asked for is gone. A list of them all has at least our own.
        if done.returncode not in (0, 1) or (not done.stdout and (done.stderr or "-p" not in arguments)):
            raise CrewError("processes-unknown", f"{program} failed: {done.stderr.strip()}", f"Mend {program}.")
        return done.stdout.splitlines()

    def _list(self, *selection: str) -> list[Process]:
        columns = ("-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "lstart=", "-o", "ucomm=")
        rows = (line.split(None, 8) for line in self._lines("ps", *selection, *columns))
        return [
            Process(int(pid), int(parent), "".join(started).replace(":", ""), name.strip(), state[0] in "SI")
            for pid, parent, state, *started, name in rows
            if state[0] != "Z"
        ]

    def get(self, pid: int) -> Process | None:
        return next(iter(self._list("-p", str(pid))), None)

    def all(self) -> list[Process]:
        return self._list("-A")

    def arguments(self, pid: int) -> list[str]:
        return " ".join(self._lines("ps", "-ww", "-p", str(pid), "-o", "args=")).split()

    def _mentioning(self, word: str, options: str) -> dict[str, int]:
        rows = (line.split() for line in self._lines("ps", options, "-o", "pid=", "-o", "args="))
        return {row[0]: row.count(word) for row in rows if word in row}

    def carrying(self, variable: str, among: Iterable[Process]) -> set[int]:
        # `ps` prints the environment straight after the arguments, so a mention among those must not count.
        in_both, in_arguments = self._mentioning(variable, "axeww"), self._mentioning(variable, "axww")
        return {p.pid for p in among if in_both.get(str(p.pid), 0) > in_arguments.get(str(p.pid), 0)}

    def directories(self, among: Iterable[Process]) -> dict[int, str]:
        found, pid = {}, 0
        for line in self._lines("lsof", "-n", "-P", "-w", "-d", "cwd", "-F", "pn"):
            if line.startswith("p"):
                pid = int(line[1:])
            elif line.startswith("n"):
                # In the C locale lsof writes a backslash and every byte past ASCII as an escape.
                found[pid] = os.fsdecode(os.fsencode(line[1:]).decode("unicode_escape").encode("latin-1"))
        return {process.pid: found[process.pid] for process in among if process.pid in found}

    def piped_from(self, writers: set[int], among: set[int]) -> set[int]:
        """`ps` cannot tell."""
        return set()


table: ProcTable | PsTable = ProcTable() if os.path.exists("/proc/self/stat") else PsTable()


def running(pid: int, started: str) -> Process | None:
    process = table.get(pid)
    return process if process and process.started == started else None


def family(roots: Iterable[int], among: list[Process]) -> list[Process]:
    """The processes with these pids, and all their descendants."""
    children = defaultdict(list)
    for process in among:
        children[process.parent].append(process.pid)
    members: set[int] = set()
    pending = list(roots)
    while pending:
        pid = pending.pop()
        if pid not in members:
            members.add(pid)
            pending += children[pid]
    return [process for process in among if process.pid in members]


def wait_until(condition: Callable[[], object], timeout: float, longest_pause: float = 0.05) -> bool:
    """Poll quickly at first, since most waits here end within milliseconds."""
    deadline, pause = time.monotonic() + timeout, 0.001
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.5, longest_pause)
    return True
