"""Finding an agent's input line on its screen. Not every backend gives styles or a cursor, so neither is needed."""

from __future__ import annotations

import re

from ..backends.base import Screen
from ..text import without_styles
from .base import IDLE, UNKNOWN, WAITING, WORKING, Reading

RULE = re.compile(r"─{2}.*─\s*$")
_KEY_HINT = re.compile(
    r"\b(enter|esc|escape)( to)? (confirm|continue|select|cancel|exit|back)\b|^\W*[❯›>] \d\. ",  # noqa: RUF001
    re.IGNORECASE | re.MULTILINE,
)


def rows(screen: Screen) -> list[str]:
    return without_styles(screen.text).split("\n")


def _without_faint(row: str) -> str:
    """Placeholders and suggestions are drawn faint, and what a person typed is not."""
    kept, faint = "", False
    for index, piece in enumerate(re.split(r"\x1b\[([0-9;:]*)m", row)):
        if index % 2 == 0:
            kept += "" if faint else piece
            continue
        # The numbers of a colour would read as attributes.
        for code in re.sub(r"\b[345]8;(5;\d+|2;\d+;\d+;\d+)", "colour", piece).split(";"):
            faint = code == "2" or (faint and code not in ("", "0", "22"))
    return without_styles(kept)


def shows_dialog(lines: list[str]) -> bool:
    return bool(_KEY_HINT.search("\n".join(lines)))


def without_input_line(screen: Screen) -> Reading:
    return Reading(WAITING if shows_dialog(rows(screen)) else UNKNOWN)


def cursor_outside(screen: Screen, top: int, bottom: int) -> bool:
    return screen.cursor is not None and not top < screen.cursor[1] < bottom


def read_ruled(screen: Screen, *, prompt: str, busy: str, placeholder: str = "(?!)") -> Reading:
    """Read a program whose input is between the last two rules on its screen."""
    rules = [index for index, row in enumerate(rows(screen)) if RULE.match(row)]
    if len(rules) < 2:
        return without_input_line(screen)
    return read_between(screen, rules[-2], rules[-1], prompt=prompt, busy=busy, placeholder=placeholder)


def read_between(screen: Screen, top: int, bottom: int, *, prompt: str, busy: str, placeholder: str) -> Reading:
    """Read an input that is between two rows, and starts with `prompt`.

    The conversation can quote any dialog or hint, so those count only next to the input, or where there is none.
    """
    plain = rows(screen)
    marker = re.match(prompt, plain[top + 1])
    if not marker or cursor_outside(screen, top, bottom):
        return without_input_line(screen)
    typed = "\n".join(map(_without_faint, screen.text.split("\n")[top + 1 : bottom]))
    draft = typed.removeprefix(marker[0].strip()).strip()
    working = re.search(busy, "\n".join([*plain[max(0, top - 4) : top + 1], *plain[bottom:]]), re.MULTILINE)
    return Reading(WORKING if working else IDLE, "" if re.fullmatch(placeholder, draft) else draft)
