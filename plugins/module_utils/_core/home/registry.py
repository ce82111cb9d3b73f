"""The registry of secondmates, `data/secondmates.md`: one line each, among whatever else a person wrote there."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

from ..errors import Finding
from ..host import files
from . import locks
from .layout import Home

_LINE = re.compile(
    r"- (?P<id>\S+) - (?P<summary>.*) \((?:host: (?P<host>[^;]*); root: (?P<root>[^;]*); )?home: (?P<home>[^;]*); "
    r"scope: (?P<scope>.*); projects: (?P<projects>[^;]*); added (?P<added>[0-9-]+)\)"
)


class Entry(NamedTuple):
    id: str
    summary: str
    home: str
    scope: str
    projects: str
    added: str
    host: str = ""
    root: str = ""

    def __str__(self) -> str:
        where = f"host: {self.host}; root: {self.root}; " if self.host else ""
        details = f"home: {self.home}; scope: {self.scope}; projects: {self.projects}; added {self.added}"
        return f"- {self.id} - {self.summary} ({where}{details})"


def parse(line: str) -> Entry | None:
    match = _LINE.fullmatch(line.lstrip("\ufeff").strip())
    return Entry(**match.groupdict("")) if match else None


def conflicts(entries: Iterable[Entry], task_id: str, host: str, home: str) -> list[Finding]:
    """Ids and homes are unique, and homes do not nest."""
    findings = []
    for entry in entries:
        nested = PurePath(home).is_relative_to(entry.home) or PurePath(entry.home).is_relative_to(home)
        if entry.id == task_id and (entry.host, entry.home) != (host, home):
            found = f"The secondmate {task_id} lives in {entry.home}{entry.host and f' on {entry.host}'}"
            findings.append(Finding("id-taken", found, "Use another id, or tear that one down."))
        elif entry.id != task_id and entry.host == host and nested:
            found = f"{home} is, holds or lies inside the home of the secondmate {entry.id}"
            findings.append(Finding("nested-home", found, "Choose another path."))
    return findings


class Registry:
    def __init__(self, home: Home) -> None:
        self.path = home.data / "secondmates.md"
        self._lock = home.registry_lock

    def _lines(self) -> list[str]:
        text = files.read(self.path) or ""
        return text.removesuffix("\n").split("\n") if text else []

    def entries(self) -> list[Entry]:
        return [entry for entry in map(parse, self._lines()) if entry]

    def find(self, task_id: str) -> Entry | None:
        return next((entry for entry in self.entries() if entry.id == task_id), None)

    def put(self, task_id: str, entry: Entry | None) -> None:
        """Add, replace or, with None, remove a secondmate's line."""
        with locks.held(self._lock):
            others = [line for line in self._lines() if not ((found := parse(line)) and found.id == task_id)]
            files.write(self.path, "".join(f"{line}\n" for line in (*others, entry) if line is not None))
