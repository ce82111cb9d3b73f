"""Each operation is killed, or meets a full disk, at a point where it changes something, and is then run again.

A seeded sample of the points is tried. `FAULT_POINTS=all` tries every one.
"""

import os
import random
import signal
import sys
from pathlib import Path

import pytest
import support.world
from support.secondmates import provision
from support.steering import waiting
from support.world import eventually, tree_state

SABOTEUR = Path(support.world.__file__).with_name("saboteur.py")
POINTS = os.environ.get("FAULT_POINTS", "5")
LITTER = ("*.lock", "*.lock.*", "*.staged", "*.launching", "*restoring*", "*.sock")
WORK = """echo kept > committed; git add -A; git commit -qm Work; echo staged > staged; git add staged
    echo edited >> README.md; echo secret > .env; mkdir -p deep/er; echo new > deep/er/file"""


def panes(world):
    return world.tmux("list-panes", "-a", "-F", "#{window_name}", check=False).split()


def agents(world):
    listing = world.run("ps", "-ww", "-o", "args=", "-p", ",".join(map(str, world.processes() or [1]))).stdout
    return [
        line
        for line in listing.splitlines()
        if ("harnesses.shell" in line or "launcher.py" in line) and "tmux" not in line
    ]


def work_in(world, tree):
    files = {path: state for path, state in tree_state(tree).items() if not path.endswith("/.git")}
    return files, world.git(tree, "status", "--porcelain", "--branch"), world.git(tree, "rev-parse", "HEAD")


class Spawn:
    """Each of these sets a task up, names the command to break, checks what two runs of it leave, and clears up."""

    running = 1

    def __init__(self, world, task):
        self.world, self.task = world, task
        self.tree = world.home / "worktrees" / task
        self.command = self.arrange()

    def arrange(self):
        self.world.commit(self.world.project)
        self.world.git(self.world.project, "push", "-q", self.world.origin, "main")
        return [
            "spawn",
            self.task,
            "--project",
            "app",
            "--harness",
            "shell",
            "--no-watch",
            "--brief",
            "echo ran >> .env",
        ]

    def check(self):
        self.world.send(self.task, "true", "--wait")
        assert (self.tree / ".env").read_text() == "ran\n"
        assert self.world.git(self.tree, "rev-parse", "HEAD") == self.world.git(self.world.origin, "rev-parse", "main")

    def with_work(self):
        self.world.spawn(self.task)
        self.world.sh(WORK, cwd=self.tree)
        self.work = work_in(self.world, self.tree)
        self.world.bosun("dnd", self.task, "on")
        self.world.send(self.task, "true")


class Send(Spawn):
    def arrange(self):
        self.world.spawn(self.task)
        self.ledger = self.world.home / "state" / f"{self.task}.status"
        self.ledger.write_text("blocked [key=db]: which?\n")
        return ["send", self.task, "echo ran >> log", "--message-id", "m", "--resolve-key", "db", "--no-watch"]

    def check(self):
        eventually(lambda: not waiting(self.world.inbox(self.task)))
        assert (self.tree / "log").read_text() == "ran\n"
        assert self.ledger.read_text().count("resolved") == 1


class Relaunch(Spawn):
    def arrange(self):
        self.with_work()
        return ["relaunch", self.task, "--no-watch"]

    def check(self):
        eventually(lambda: not waiting(self.world.inbox(self.task)))
        assert work_in(self.world, self.tree) == self.work


class Teardown(Spawn):
    running = 0

    def arrange(self):
        self.with_work()
        return ["teardown", self.task, "--force"]

    def check(self):
        assert not self.tree.exists() and list((self.world.home / "state").glob(f"*{self.task}.*")) == []
        assert self.world.git(self.world.project, "branch", "--list", "fm/*") == ""
        self.world.git(self.world.project, "gc", "-q", "--prune=now")
        self.world.bosun("restore", self.task)
        Restore.check(self)


class Restore(Spawn):
    running = 0

    def arrange(self):
        self.with_work()
        self.world.bosun("teardown", self.task, "--force")
        return ["restore", self.task]

    def check(self):
        assert work_in(self.world, self.tree) == self.work
        assert waiting(self.world.inbox(self.task)) == ["001.msg"] and self.world.record(self.task)


class SecondmateTeardown(Spawn):
    running = 0

    def arrange(self):
        provision(self.world, task=self.task)
        self.world.spawn("child", "--home", self.task, project="app")
        self.tree = self.world.root / self.task / "worktrees" / "child"
        self.world.sh(WORK, cwd=self.tree)
        self.work = work_in(self.world, self.tree)
        return ["teardown", self.task, "--force"]

    def check(self):
        assert not (self.world.root / self.task).exists()
        assert (self.world.home / "data" / "secondmates.md").read_text() == ""
        self.world.bosun("restore", self.task)
        assert work_in(self.world, self.tree) == self.work
        assert self.task in (self.world.home / "data" / "secondmates.md").read_text()


def break_at(world, scenario, how, point):
    """Returns what the broken run wrote to standard error."""
    case = scenario(world, f"t{point}")
    broken = world.run(sys.executable, SABOTEUR, how, str(point), *case.command, check=False)
    assert "Traceback" not in broken.stderr, broken.stderr
    if how == "fill" and broken.returncode:
        assert "No space left" in broken.stderr, broken.stderr
    assert broken.returncode in ((0, -signal.SIGKILL) if how == "kill" else (0, 1, 3)), broken.stderr
    world.bosun(*case.command)
    eventually(lambda: len(panes(world)) == len(agents(world)) == case.running)
    assert [path for pattern in LITTER for path in world.root.rglob(pattern) if "salvage" not in str(path)] == []
    case.check()
    world.bosun("teardown", case.task, "--force")
    world.bosun("purge", case.task)
    assert len(world.git(world.project, "worktree", "list").splitlines()) == 1
    assert [*world.temp.glob("bosun-*"), *(world.home / "state").iterdir()] == []
    return broken.stderr


@pytest.mark.timeout(3600 if POINTS == "all" else 240)
@pytest.mark.parametrize("how", ["kill", "fill"])
@pytest.mark.parametrize("scenario", [Spawn, Send, Relaunch, Teardown, Restore, SecondmateTeardown])
def test_running_it_again_converges(world, scenario, how):
    points = range(1, int(break_at(world, scenario, "count", 0).split()[-1]) + 1)
    wanted = len(points) if POINTS == "all" else int(POINTS) // (1 if how == "kill" else 2)
    for point in sorted(random.Random(f"{scenario.__name__} {how}").sample(points, wanted)):
        print(f"point {point} of {len(points)}")
        break_at(world, scenario, how, point)


def test_a_spawn_that_is_killed_with_git_in_the_middle_of_the_checkout(world):
    world.commit(world.project, {".gitattributes": "README.md filter=fatal\n"})
    world.git(world.project, "push", "-q")
    world.git(world.project, "config", "filter.fatal.smudge", "kill -KILL 0")
    arguments = ("spawn", "t1", "--project", "app", "--harness", "shell", "--no-watch")
    assert world.start(support.world.BOSUN, *arguments, start_new_session=True).wait() == -signal.SIGKILL
    world.git(world.project, "config", "--remove-section", "filter.fatal")
    world.bosun(*arguments)
    assert (world.worktree() / "README.md").exists() and world.git(world.worktree(), "status", "--porcelain") == ""
