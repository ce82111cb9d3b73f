"""Making anybody's text safe to show or to store in a one-line field."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence

# Control characters, and those that reorder the text around them.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))"


def printable(text: str) -> str:
    """Keep lines and tabs; drop what a terminal would act on, and replace bytes that were not UTF-8."""
    return _CONTROL.sub("", text).encode(errors="replace").decode()


def one_line(text: str) -> str:
    return " ".join(printable(text.replace("\r", " ")).split())


def without_styles(text: str) -> str:
    return re.sub(_ESCAPE_SEQUENCE, "", text)


def tail(output: str, lines: int = 12) -> str:
    """The end of a program's output, for an error message."""
    kept = [line.rstrip() for line in printable(without_styles(output)).splitlines() if line.strip()]
    return "\n".join(kept[-lines:])[-2000:]


def abridged(items: Sequence[str], most: int = 10) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def utc(epoch: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(epoch))


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]+@", "", text)


def age(seconds: float) -> str:
    unit, length = next((u, n) for u, n in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)) if seconds >= n or n == 1)
    return f"{int(seconds // length)}{unit}"


def size(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 1000:
            return f"{count:.0f} {unit}"
        count /= 1000
    return f"{count:.1f} GB"


def nearest(mistyped: str, among: Sequence[str]) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(mistyped, among, n=1)), None)
