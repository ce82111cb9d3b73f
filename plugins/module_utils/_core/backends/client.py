"""Talking to a terminal program through its command line. Exit statuses mislead, so only the reply is trusted."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from ..errors import CrewError, UsageError
from ..host import processes
from ..text import one_line

SECONDS_TO_SETTLE = 10

_Value = TypeVar("_Value")


def failed(program: str, said: str) -> CrewError:
    found = f"{program} said: {one_line(said)[:300].rstrip('.') or 'nothing'}."
    return CrewError("terminal-failed", found, f"See whether {program} works by itself.")


def not_understood(program: str, said: str) -> CrewError:
    found = f"{program} gave a reply that was not understood: {one_line(said)[:200]!r}."
    return CrewError("unknown-reply", found, f"Check the version of {program}, or choose another backend.")


def too_old(found: str, needed: str) -> CrewError:
    return CrewError("program-too-old", f"{found} is too old.", f"Install {needed} or later.")


def output(program: str, done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode:
        raise failed(program, done.stderr or done.stdout)
    return done.stdout


def require_version(program: str, said: str, oldest: tuple[int, int]) -> None:
    version = re.match(rf"{program} (\d+)\.(\d+)\S*", said)
    if not version:
        raise not_understood(program, said)
    if tuple(map(int, version.groups())) < oldest:
        raise too_old(version[0], f"{program} {oldest[0]}.{oldest[1]}")


def chosen_session(variable: str, default: str) -> str:
    name = os.environ.get(variable) or default
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise UsageError("invalid-session", f"{variable} is {name!r}.", "Use letters, digits, '.', '_' and '-'.")
    return name


def start_server(argv: Sequence[str], environment: Mapping[str, str]) -> None:
    """Start it tied to no directory, terminal or pipe of ours, since it outlives this run."""
    nowhere = subprocess.DEVNULL
    subprocess.Popen(
        argv, cwd="/", env=environment, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
    )


def await_that(program: str, what: str, condition: Callable[[], object]) -> None:
    if not processes.wait_until(condition, SECONDS_TO_SETTLE):
        found = f"{program} did not {what} in {SECONDS_TO_SETTLE} s."
        raise CrewError("terminal-failed", found, f"See whether {program} works by itself.")


def listed_if_running(ask: Callable[[], Reply], runs: Callable[[], bool]) -> list[Reply]:
    """A session's list, which is empty only on proof that the session does not run."""
    try:
        return list(ask())
    except CrewError:
        # Another spawn may have started it since.
        return list(ask()) if runs() else []


class Reply:
    """A JSON reply, or a part of one. Any shape but the expected one is an error, and never an empty list."""

    def __init__(self, program: str, value: Any) -> None:
        self._program = program
        self._value = value

    @classmethod
    def parse(cls, program: str, text: str) -> Reply:
        try:
            return cls(program, json.loads(text))
        except ValueError:
            raise not_understood(program, text) from None

    def _as(self, kind: type[_Value]) -> _Value:
        if not isinstance(self._value, kind):
            raise not_understood(self._program, json.dumps(self._value))
        return self._value

    def get(self, key: str) -> Any:
        """A field that may be absent."""
        return self._as(dict).get(key)

    def __getitem__(self, key: str) -> Reply:
        if self.get(key) is None:
            raise not_understood(self._program, f"no {key} in {json.dumps(self._value)}")
        return Reply(self._program, self._value[key])

    def __iter__(self) -> Iterator[Reply]:
        return (Reply(self._program, item) for item in self._as(list))

    @property
    def text(self) -> str:
        return self._as(str)

    @property
    def number(self) -> int:
        return self._as(int)

    @property
    def flag(self) -> bool:
        return self._as(bool)
