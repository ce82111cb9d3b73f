"""Text for the programs that can only type, where a control character would be a key."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..text import printable


def harmless(line: str) -> str:
    return printable(re.sub("[\t\n\r]", " ", line))


def exec_line(argv: Sequence[str]) -> str:
    """Replace the terminal's shell with a command, so that no shell is left to run what is typed later.

    Within single quotes fish acts on a backslash and csh on `!`, so those are escaped outside them.
    The leading space keeps the line out of most shells' history.
    """
    return " exec " + " ".join("'" + re.sub(r"['\\!]", r"'\\\g<0>'", word) + "'" for word in argv)
