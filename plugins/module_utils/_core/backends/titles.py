"""The titles of tabs and workspaces. firstmate acts only on an endpoint that has the title it expects."""

from __future__ import annotations

import re

from ..home.layout import Home, Task, digest
from ..home.mate import Mate


def of_home(home: Home) -> str:
    return f"bosun-{re.sub(r'[^A-Za-z0-9_-]+', '', home.root.name)[:20]}-{digest(home.root)[:6]}"


def plain(task: Task) -> str:
    return f"fm-{task.id}"


def tagged(task: Task) -> str:
    """For programs that hold every home's tasks in one list."""
    secondmate = Mate(task.home.root).owner()
    owner = f"2ndmate-{secondmate}" if secondmate else "firstmate"
    return f"fm-{owner}-{digest(task.home.root)[:8]}-{task.id}"


def could_name(task: Task, title: str) -> bool:
    """firstmate takes the tag from where it is installed, which need not be the home."""
    return bool(re.fullmatch(rf"fm-((firstmate|2ndmate-.+)-[0-9a-f]{{8}}-)?{re.escape(task.id)}", title))
