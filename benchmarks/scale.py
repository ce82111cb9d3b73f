"""Large worktrees, long histories, old inboxes and big crews."""

import json
import os
import time
from contextlib import closing
from pathlib import Path

from interfaces import repeat, small_world, through_command
from measuring import table, verdict
from repositories import fill, node_modules
from support.steering import watcher_pid
from support.world import BOSUN, eventually


def _beside_git(timings, label, world, repeats):
    bare = world.root / "bare"
    for _ in range(repeats):
        timings.run(f"{label} add", world, "git", "-C", world.project, "worktree", "add", "-q", "--detach", bare)
        timings.run(f"{label} remove", world, "git", "-C", world.project, "worktree", "remove", bare)
    repeat(timings, label, repeats, world, world, through_command(world.project))
    return label, *(timings.shown(f"{label} {step}") for step in ("add", "spawn", "remove", "teardown"))


def measure_worktrees(timings, options):
    with closing(small_world()) as world:
        rows = [_beside_git(timings, "50 files", world, options.repeats)]
        for _ in range(options.repeats):
            world.spawn("t0")
            world.git(world.project, "worktree", "add", "-q", "--detach", world.root / "bare")
            for tree in (world.worktree("t0"), world.root / "bare"):
                node_modules(tree)
            timings.run("modules remove", world, "git", "-C", world.project, "worktree", "remove", world.root / "bare")
            assert '"dropped": ["node_modules"]' in timings.run(
                "modules teardown", world, BOSUN, "teardown", "t0", "--json"
            )
        label = "50 files and 30,000 in `node_modules`"
        rows.append((label, "", "", timings.shown("modules remove"), timings.shown("modules teardown")))
        fill(world, files=20_000)
        rows.append(_beside_git(timings, "20,000 files", world, options.repeats))
        if options.project:
            world.git(world.root, "clone", "-q", options.project.resolve(), "given")
            world.project = world.root / "given"
            files, commits = world.git(world.project, "ls-files"), world.git(world.project, "rev-list", "HEAD")
            label = f"a real project: {len(files.splitlines()):,} files, {len(commits.split()):,} commits"
            rows.append(_beside_git(timings, label, world, options.repeats))
    table(("ms", "`git worktree add`", "`bosun spawn`", "`git worktree remove`", "`bosun teardown`"), rows)
    return [
        verdict(
            f"{verb} on 20,000 files, less the small project's time, against `git worktree {floor}`",
            (timings[f"20,000 files {verb}"] - timings[f"50 files {verb}"]) / timings[f"20,000 files {floor}"],
            1.2,
        )
        for verb, floor in (("spawn", "add"), ("teardown", "remove"))
    ]


def measure_history(timings, options):
    """The work was squashed halfway along the target's history, and the target has since rewritten those lines."""
    for commits in (50, 5000):
        with closing(small_world()) as world:
            world.spawn("t0")
            for text in ("draft\n", "final\n"):
                world.commit(world.worktree("t0"), {"README.md": text})
            fill(world, commits=commits // 2)
            world.sh("git merge -q --squash fm/t0; git commit -qm Squashed", cwd=world.project)
            world.commit(world.project, {"README.md": "rewritten\n"})
            fill(world, commits=commits // 2)
            for _ in range(options.repeats):
                said = timings.run(f"proof {commits}", world, BOSUN, "teardown", "t0", "--check", "--json")
                assert json.loads(said)["landed"] == "content"
    with closing(small_world()) as world:
        for handled in (0, 10_000):
            for number in range(handled):
                (world.inbox("anchor") / "handled" / f"{number + 100:03d}.msg").touch()
            for _ in range(options.repeats * 3):
                assert "rung" in timings.run(f"send {handled}", world, BOSUN, "send", "anchor", "true")
    rows = [
        ("`teardown --check` of squashed work; 50 and 5,000 commits", *map(timings.shown, ("proof 50", "proof 5000"))),
        ("`send`; no handled records and 10,000", *map(timings.shown, ("send 0", "send 10000"))),
    ]
    table(("ms", "small", "large"), rows)
    return [
        verdict("proof of landing, 5,000 commits against 50", timings["proof 5000"] / timings["proof 50"], 2),
        verdict("send after 10,000 handled records, against none", timings["send 10000"] / timings["send 0"], 2),
    ]


def _cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def measure_crew(timings, options):
    with closing(small_world()) as world:
        for size in (20, 200):
            tasks = [f"t{number}" for number in range(size - 1)]
            timings.run(f"spawn {size}", world, BOSUN, "spawn", *tasks, "--project", "app", "--harness", "shell")
            eventually(lambda size=size: len(list(world.home.glob("state/*.inbox/.briefed"))) == size)
            for _ in range(options.repeats):
                assert f"{size} tasks" in timings.run(f"status {size}", world, BOSUN, "status")
                assert timings.run(f"pass {size}", world, BOSUN, "watch", "--once").count("nothing to do") == size
        pid = watcher_pid(world.home)
        before = _cpu_seconds(pid)
        time.sleep(30)
        share = (_cpu_seconds(pid) - before) / 30 * 100
        resident = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
        timings.run("teardown 200", world, BOSUN, "teardown", *tasks)
    names = {"status": "`bosun status`", "pass": "`bosun watch --once`"}
    rows = [(name, timings.shown(f"{key} 20"), timings.shown(f"{key} 200")) for key, name in names.items()]
    table(("ms", "20 tasks", "200 tasks"), rows)
    return [
        *(
            verdict(f"{name}, 200 tasks against 20", timings[f"{key} 200"] / timings[f"{key} 20"], 10)
            for key, name in names.items()
        ),
        verdict("idle watcher on 200 tasks, of a core", share, 1, unit="%"),
        verdict("idle watcher on 200 tasks, memory", resident, 40, unit=" MB"),
    ]
