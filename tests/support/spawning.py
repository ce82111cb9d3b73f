"""What the tests of acquisition and launch share."""

import os
import signal
from pathlib import Path

from support.world import alive, eventually, tree_state

IDLE = ("--command", "cat")
"""The cheapest agent."""
NEW_BRANCH = "git worktree add -q -b work/<slug> ../trees/<slug> && cd ../trees/<slug>"


def spawn(world, task="t1", *arguments, **options):
    """Spawn an idle agent, and return its worktree."""
    return Path(world.spawn(task, *IDLE, *arguments, **options)["worktree"])


def foreseen(world, *arguments, task="t1", status=0, **options):
    """Spawn in check mode, which must write nothing, and then for real, which must do what was predicted."""
    places = (world.home, options.get("project") or world.project, world.origin)
    roots = [place for place in places if isinstance(place, Path)]
    agent = () if {"--harness", "--command"} & set(arguments) else IDLE
    before = tree_state(*roots)
    check = world.spawn(task, *agent, *arguments, "--check", status=status, **options)
    assert tree_state(*roots) == before
    real = world.spawn(task, *agent, *arguments, status=status, **options)
    for key in ("changed", "actions", "reason", "warnings"):
        assert check.get(key) == real.get(key)
    return real


def configure(world, line, name="app"):
    """Give a project its command."""
    for folder in ("config/worktree-acquire", "data", "projects", "state"):
        (world.home / folder).mkdir(parents=True, exist_ok=True)
    file = world.home / "config/worktree-acquire" / name
    file.write_bytes(line if isinstance(line, bytes) else f"{line}\n".encode())
    return file


def advance(world, files=None, branch="main"):
    """Somebody else pushes a commit, of which the project knows nothing."""
    other = world.root / "elsewhere"
    if not other.exists():
        world.run("git", "clone", "-q", world.origin, other)
    commit = world.commit(other, files)
    world.git(other, "push", "-q", "origin", f"HEAD:refs/heads/{branch}")
    return commit


def head(world, tree):
    """The commit, and the branch or `HEAD`."""
    return tuple(world.git(tree, "rev-parse", "HEAD", "--abbrev-ref", "HEAD").split())


def hook(world, script):
    file = world.project / ".git/hooks/post-checkout"
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    return file


def kill_agent(world, task="t1"):
    pid = world.agent_pid(task)
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not alive(pid))


def written(path):
    """A file's text, once its last line is whole."""
    return eventually(lambda: path.exists() and (text := path.read_text()).endswith("\n") and text).strip()
