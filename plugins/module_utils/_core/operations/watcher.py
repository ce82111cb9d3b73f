"""Making sure that one watcher runs for a home. The watcher itself is in `watching`.

Options: watch, grace, attempts.
"""

from __future__ import annotations

import fcntl
import json
import os
import subprocess
import time

from ..errors import CrewError, as_crew_error
from ..home.layout import Home
from ..host import programs
from ..inbox.ladder import Pace
from .plan import Plan

OPTIONS = ("watch", "grace", "attempts")


def claim(home: Home) -> int | None:
    """A descriptor whose holder is the home's one watcher, or None if there is one. The claim ends with its holder."""
    descriptor = os.open(home.watcher_claim, os.O_RDWR | os.O_CREAT, 0o600)
    while not _locks(descriptor, fcntl.LOCK_EX):
        # A shared lock is only somebody asking whether a watcher runs.
        if not _locks(descriptor, fcntl.LOCK_SH):
            os.close(descriptor)
            return None
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        time.sleep(0.001)
    return descriptor


def _locks(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_running(home: Home) -> bool:
    try:
        with open(home.watcher_claim, "rb") as file:
            return not _locks(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def check(plan: Plan) -> None:
    Pace.chosen(plan.options)


def ensure(plan: Plan) -> None:
    if plan.options.get("watch", True):
        try:
            plan.quietly(_start, plan.home, Pace.chosen(plan.options))
        except (CrewError, OSError) as error:
            plan.warnings.append(f"the watcher did not start: {as_crew_error(error)}")


def command(home: Home, pace: Pace, descriptor: int) -> list[str]:
    settings = {"home": str(home.root), "parent_route": home.parent_route, **pace._asdict()}
    return [*programs.bosun_command(), "--run", "operations.watching", str(descriptor), json.dumps(settings)]


def _start(home: Home, pace: Pace) -> None:
    descriptor = claim(home)
    if descriptor is None:
        return
    try:
        # The shell puts it in the background, so that it is nobody's child and no task's descendant.
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", *command(home, pace, descriptor)],
            cwd="/",
            env=programs.inherited_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[descriptor],
            start_new_session=True,
        )
    finally:
        os.close(descriptor)
