"""Permission rules match a command's text, so each way in which a model may quote a path needs its own."""

from __future__ import annotations

from pathlib import Path


def in_single_quotes(directory: Path) -> list[str]:
    """An apostrophe is written one way in the doorbell, and another in the brief."""
    return [str(directory).replace("'", apostrophe) for apostrophe in ("'\\''", "'\"'\"'")]


def of(directory: Path, name: str) -> list[str]:
    """Spell a path in each style, always in the same order. The name may hold a rule's wildcards."""
    quoted = [*(("'", inner) for inner in in_single_quotes(directory)), ('"', str(directory)), ("", str(directory))]
    return [
        spelling
        for quote, inner in quoted
        for spelling in (f"{quote}{inner}/{name}{quote}", f"{quote}{inner}{quote}/{name}")
    ]


def acknowledgements(inbox: Path, record: str) -> list[str]:
    """The commands that move a record to `handled/`."""
    pairs = (zip(of(inbox, record), of(inbox, target)) for target in ("handled/", "handled", f"handled/{record}"))
    return sorted({f"mv {source} {target}" for pair in pairs for source, target in pair})
