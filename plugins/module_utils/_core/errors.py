"""Typed errors. Each has a stable reason, says what was found, and names the next step."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .text import abridged


class CrewError(Exception):
    """The operation failed."""

    exit_status = 1

    def __init__(self, reason: str, found: str, hint: str, **facts: Any) -> None:
        super().__init__(f"{found} {hint}".strip())
        self.reason = reason
        self.found = found
        self.hint = hint
        self.facts = facts

    def as_result(self) -> dict[str, Any]:
        return {
            **self.facts,
            "failed": True,
            "reason": self.reason,
            "msg": str(self),
            "hint": self.hint,
            "exit_status": self.exit_status,
        }


class UsageError(CrewError):
    """The request itself is wrong, whatever state the home is in."""

    exit_status = 2


class Finding(NamedTuple):
    """One reason why a guard refuses, with the files, commits or processes concerned."""

    reason: str
    found: str
    hint: str
    items: Sequence[str] = ()
    forceable: bool = False

    def __str__(self) -> str:
        return f"{self.found}: {abridged(self.items)}. {self.hint}" if self.items else f"{self.found}. {self.hint}"


class Refusal(CrewError):
    """A guard said no."""

    exit_status = 3

    def __init__(self, *findings: Finding) -> None:
        refusals = [{**finding._asdict(), "items": list(finding.items)} for finding in findings]
        super().__init__(findings[0].reason, "\n".join(map(str, findings)), "", refused=True, refusals=refusals)
        self.hint = findings[0].hint
        self.findings = findings


def as_crew_error(error: CrewError | OSError) -> CrewError:
    if isinstance(error, CrewError):
        return error
    place = f": {error.filename}" if error.filename else ""
    return CrewError("system-error", f"{error.strerror or error}{place}.", "Mend that, then run this again.")


def choose(what: str, value: str, choices: Iterable[str]) -> str:
    """Return the value if it is one of the choices."""
    if value not in choices:
        raise UsageError(f"unknown-{what}", f"There is no {what} {value!r}.", f"Use one of: {', '.join(choices)}.")
    return value
