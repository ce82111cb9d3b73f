"""A validation agent, which the no-mistakes tool runs, must not drive the crew."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import Finding, Refusal
from ..host import files


def refuse_validation_agents() -> None:
    common = _callers_repository()
    if "NO_MISTAKES_GATE" in os.environ or (common and common.match(".no-mistakes/repos/*.git")):
        raise Refusal(Finding("gate", "A no-mistakes validation agent may not drive the crew", "Run this outside it."))


def _callers_repository() -> Path | None:
    """Read from the files, since loading the git library would double the time of a send."""
    try:
        here = Path.cwd()
        for directory in (here, *here.parents):
            link = directory / ".git"
            if link.is_file():
                admin = directory / (files.read(link) or "").removeprefix("gitdir:").strip()
                return files.real(admin / (files.read(admin / "commondir") or "").strip())
            if link.is_dir() or directory.suffix == ".git":
                return files.real(link if link.is_dir() else directory)
    except OSError:
        pass
    return None
