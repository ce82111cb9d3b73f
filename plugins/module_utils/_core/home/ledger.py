"""The status ledger, `state/<id>.status`: lines of `<verb> [name=value]...: <note>`, only ever appended."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..host import files
from ..text import one_line

_HEAD = re.compile(r"\s*([a-z][a-z-]*)((?:\s*\[[^\][]*\]|\s+corr=\w+)*)\s*:\s*(.*)", re.DOTALL)
_KEY = re.compile(r"\[key=([A-Za-z0-9._-]+)\]")
_OPENING = ("needs-decision", "blocked")
_CLOSING = ("resolved", "captain-held")
_LONGEST_LINE, _CUT_TO = 220, 208


class Entry(NamedTuple):
    verb: str
    key: str
    note: str
    line: str


def parse(line: str) -> Entry:
    match = _HEAD.fullmatch(line)
    if not match:
        return Entry("", "default", line, line)
    verb, tags, note = match.groups()
    key = _KEY.search(tags)
    if not key and (key := _KEY.match(note)):
        note = note[key.end() :].lstrip()
    return Entry(verb, key[1] if key else "default", note, line)


def read(path: Path) -> list[Entry]:
    lines = (files.read(path) or "").removeprefix("\ufeff").split("\n")
    return [parse(line.strip()) for line in lines if line.strip()]


def not_among(ours: Sequence[str], theirs: Sequence[str]) -> Sequence[str]:
    """The end of another ledger, which has not been mirrored into this one yet."""
    mirrored = 0
    for line in ours:
        mirrored += mirrored < len(theirs) and line == theirs[mirrored]
    return theirs[mirrored:]


def open_decisions(entries: list[Entry]) -> dict[str, Entry]:
    still_open = {}
    for entry in entries:
        if entry.verb in _OPENING:
            still_open[entry.key] = entry
        elif entry.verb in _CLOSING:
            still_open.pop(entry.key, None)
    return still_open


def closed_among(entries: list[Entry], key: str) -> bool:
    return any(entry.verb in _CLOSING and entry.key == key for entry in entries)


def finished(entries: list[Entry]) -> bool:
    return bool(entries) and entries[-1].verb in ("done", "failed")


def resolution(key: str, answer: str) -> str:
    """The line that closes a decision. Only the answer is ever cut, so that a long key still closes."""
    head = f"resolved [key={key}]: "
    line = f"{head}answered: {one_line(answer)}"
    return line if len(line) <= _LONGEST_LINE else f"{line[: max(_CUT_TO, len(head))]} [truncated]"
