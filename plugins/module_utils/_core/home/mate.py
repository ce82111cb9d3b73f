"""A secondmate's home: what it has beyond any other home."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from ..errors import Finding
from ..host import files, programs
from ..text import one_line
from . import record as records

MARKER = ".fm-secondmate-home"


class Mate:
    def __init__(self, root: str | Path) -> None:
        self.root = files.real(os.path.expanduser(root))
        self.marker = self.root / MARKER
        self.parent_marker = self.root / ".fm-secondmate-parent"
        self.charter = self.root / "data" / "charter.md"
        self.replies = self.root / "state" / "parent-replies.status"
        """What a remote secondmate appends to. A local one appends to its ledger in the parent's home."""
        self.shim = self.root / "state" / ".bosun" / "bin" / "bosun"
        self.former_crew = self.root / "state" / ".bosun" / "crew.json"
        """The tasks that were torn down with the home, and come back with it."""

    def aside(self, salvage_name: str) -> Path:
        """Where a teardown puts the home: beside it, so that the move is one rename however large it is."""
        return self.root.with_name(f".{self.root.name}.salvage-{salvage_name}")

    def environment(self, given: Mapping[str, str]) -> dict[str, str]:
        return {"FM_HOME": str(self.root), "PATH": f"{self.shim.parent}{os.pathsep}{given.get('PATH', os.defpath)}"}

    def reply_lines(self) -> list[str]:
        # A last line without its newline may still be being written.
        return [*filter(None, map(one_line, (files.read(self.replies) or "").split("\n")[:-1]))]

    def owner(self) -> str:
        return (files.read(self.marker) or "").strip()

    def parent_home(self) -> str | None:
        return dict(records.pairs(files.read(self.parent_marker) or "")).get("parent_home")

    def wrong_place(self, task_id: str, parent: Path, remote: bool) -> list[Finding]:
        """Why this cannot be the home of that secondmate of that parent."""
        nested = self.root.is_relative_to(parent) or parent.is_relative_to(self.root)
        # On another host the parent's path means nothing, unless a home is there too.
        if nested and (not remote or (self.root != parent and (parent / "state").is_dir())):
            found = f"{self.root} is, holds or lies inside the parent's home, {parent}"
            return [Finding("nested-home", found, "A secondmate needs a home of its own, elsewhere.")]
        ours = self.owner() == task_id and (remote or files.real(self.parent_home() or parent) == parent)
        if not ours and [name for name in files.names(self.root) if not name.startswith(f"{MARKER}.")]:
            found = f"{self.root} is not empty, and is not marked as the home of this secondmate, {task_id}"
            return [Finding("foreign-home", found, "Nothing was touched. Check the path.")]
        return []


def parent_marker_text(parent: Path, remote: bool) -> str:
    route = {"route": "remote"} if remote else {"route": "local", "parent_home": str(parent)}
    return records.render({"schema": "fm-secondmate-parent.v1", **route})


def shim_text() -> str:
    return f'#!/bin/sh\nexec {shlex.join(programs.bosun_command())} "$@"\n'


DUTIES = """# Your crew

You are a secondmate: a long-lived agent with a home and a crew of your own. `FM_HOME` names that home, your projects
are in its `projects/`, and `bosun` is on your PATH. Hand changes to tasks; do not edit the clones yourself.

- `bosun spawn ID --project NAME --brief TEXT` starts a task in its own worktree.
- `bosun status` shows who needs you, `bosun peek ID` a task's screen, and `bosun send ID TEXT` steers one.
- `bosun teardown ID` ends a task once its work has landed. `bosun --help` has the rest.

# Replying

A message from your parent starts with `[fm-from-firstmate]` and `corr=<id>`. Your parent does not read your screen:
answer in your status file, and repeat the id, as in `done [corr=<id>]: <answer>`."""
