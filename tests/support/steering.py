"""An agent that never acknowledges, and ways to look at an inbox and to move its clock."""

import os
import time

from support.world import eventually

DOORBELL = ": Firstmate instruction waiting"


def spawn_deaf(world, task="t1", *arguments, **options):
    """Its agent only writes down each line that is typed at it."""
    return world.spawn(task, "--command", f"exec cat >> {world.root}/{task}.typed", *arguments, **options)


def typed(world, task="t1"):
    """All that has been typed so far. A line of our own is sent after it, so nothing is still on its way."""
    path, fence = world.root / f"{task}.typed", f"fence-{os.urandom(4).hex()}"
    world.tmux("send-keys", "-t", world.record(task)["tmux_pane"], fence, "Enter")
    eventually(lambda: path.exists() and fence in path.read_text())
    return [line for line in path.read_text().splitlines() if not line.startswith("fence-")]


def rings(world, task="t1"):
    return sum(line.startswith(DOORBELL) for line in typed(world, task))


def body(path):
    return path.read_bytes().partition(b"\n--\n")[2]


def waiting(inbox):
    return sorted(path.name for path in inbox.glob("*.msg"))


def pass_time(inbox, seconds):
    """Make all that has happened in an inbox older."""
    for record in inbox.glob("*.msg"):
        os.utime(record, (time.time(), record.stat().st_mtime - seconds))
    state = inbox / ".ring-state"
    if state.is_file():
        name, count, epoch = state.read_text().split()
        state.write_text(f"{name}\t{count}\t{int(epoch) - seconds}\n")


def wakes(home):
    queue = home / "state" / ".wake-queue"
    return [row.split("\t") for row in queue.read_text().splitlines()] if queue.exists() else []


def watcher_pid(home):
    claim = home / "state" / ".bosun-watch"
    return int(eventually(lambda: claim.exists() and claim.read_text().strip()))
