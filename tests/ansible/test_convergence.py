"""Every module in each state that it can meet. One call takes many tasks, so each task here is named for its state."""

import os
import shutil
import signal

import pytest
from support.convergence import prove
from support.playbooks import module, play
from support.world import alive, eventually

SLEEPER = "sleep 600"


def spawn(world, *tasks):
    """Agents that do nothing, so that whatever changes was changed by the module."""
    world.spawn(*tasks, "--command", SLEEPER)


def kill(world, task):
    pid = world.agent_pid(task)
    os.kill(pid, signal.SIGKILL)
    dead = ("display-message", "-p", "-t", world.record(task)["tmux_pane"], "#{pane_dead}")
    eventually(lambda: not alive(pid) and world.tmux(*dead) == "1\n")


def report(world, task, line):
    (world.home / "state" / f"{task}.status").write_text(f"{line}\n")


def prove_each(world, name, expected, **options):
    return prove(world, name, expected, **{"tasks": list(expected), **options})


def test_without_a_home(world):
    names = ["crew_info", "doorbell_ring", "guarded_teardown", "home_supervise", "salvage_purge", "salvage_restore"]
    names += ["agent_launch", "terminal_info"]
    calls = [module(name, task="t1") for name in names]
    calls += [module("inbox_enqueue", task="t1", message="a", message_id="a"), module("terminal_input", task="t1")]
    calls = [{**call, "check_mode": check, "ignore_errors": True} for call in calls for check in (True, False)]
    assert {result["reason"] for result in play(world, calls).results()} == {"unknown-home"}
    assert not world.home.exists()


@pytest.mark.parametrize(("project", "verdict"), [("app", "changed"), ("tmp", "not-a-repository")])
def test_worktree_acquire_in_a_new_home(world, project, verdict):
    prove(world, "worktree_acquire", {"t1": verdict}, task="t1", project=world.root / project)
    assert world.home.exists() == (verdict == "changed")


def test_worktree_acquire(world):
    other, other_origin = world.new_project("other")
    spawn(world, "held", "elsewhere", "vanished")
    shutil.rmtree(world.worktree("vanished"))
    world.git(world.project, "branch", "fm/branch-taken", world.commit(world.project))
    tasks = ["new", "held", "vanished", "branch-taken", "not an id"]
    tasks += [{"id": "elsewhere", "project": other}, {"id": "by-url", "project": f"file://{other_origin}"}]
    tasks += [{"id": "no-such-base", "base": "nowhere"}]
    expected = {
        "new": "changed",
        "by-url": "changed",
        "held": "ok",
        "vanished": "worktree-missing",
        "branch-taken": "branch-exists",
        "not an id": "invalid-id",
        "elsewhere": "project-conflict",
        "no-such-base": "unknown-base",
    }
    prove(world, "worktree_acquire", expected, tasks=tasks, project=world.project)


def test_agent_launch(world):
    spawn(world, "running", "dead", "finished")
    play(world, [module("worktree_acquire", tasks=["acquired", "no-program"], project=world.project)])
    kill(world, "dead")
    kill(world, "finished")
    report(world, "finished", "done: all of it")
    expected = {"acquired": "changed", "running": "ok", "dead": "changed", "finished": "ok", "unknown": "unknown-task"}
    tasks = [*expected, {"id": "no-program", "command": "no-such-agent"}]
    prove(
        world, "agent_launch", {**expected, "no-program": "program-missing"}, tasks=tasks, command=SLEEPER, watch=False
    )


def test_agent_launch_checked_and_restarted(world):
    prove(world, "agent_launch", {"t1": "ok"}, task="t1", state="checked", command=SLEEPER)
    spawn(world, "t1")
    first = world.agent_pid()
    prove(world, "agent_launch", {"t1": "changed"}, idempotent=False, task="t1", state="restarted", watch=False)
    assert not alive(first) and alive(world.agent_pid())


def test_inbox_enqueue(world):
    spawn(world, "new", "waiting", "handled", "conflict", "dead")
    for task, message in (("waiting", "hello"), ("handled", "hello"), ("conflict", "other")):
        world.send(task, message, "--message-id", "m")
    (world.inbox("handled") / "001.msg").rename(world.inbox("handled") / "handled/001.msg")
    kill(world, "dead")
    expected = {"new": "changed", "waiting": "ok", "handled": "ok", "dead": "changed"}
    expected |= {"conflict": "message-id-conflict", "unknown": "unknown-task"}
    prove_each(world, "inbox_enqueue", expected, message="hello", message_id="m")


def test_inbox_enqueue_that_answers_a_decision(world):
    spawn(world, "asking", "silent")
    report(world, "asking", "needs-decision [key=port]: which?")
    expected = {"asking": "changed", "silent": "unknown-decision"}
    prove_each(world, "inbox_enqueue", expected, message="8080", message_id="m", resolve_keys=["port"])


@pytest.mark.parametrize(("name", "options"), [("doorbell_ring", {"watch": False}), ("home_supervise", {})])
def test_ringing(world, name, options):
    spawn(world, "empty", "unannounced", "announced", "dead", "held")
    world.send("announced", "hello")
    world.bosun("dnd", "held", "on")
    play(world, [module("inbox_enqueue", tasks=["unannounced", "dead", "held"], message="hello", message_id="m")])
    kill(world, "dead")
    expected = {"empty": "ok", "unannounced": "changed", "announced": "ok", "dead": "changed", "held": "ok"}
    prove_each(world, name, {**expected, "unknown": "unknown-task"}, **options)


def test_doorbell_ring_at_the_top_of_the_ladder(world):
    spawn(world, "t1")
    world.send("t1", "hello")
    assert prove(world, "doorbell_ring", {"t1": "changed"}, grace=0, attempts=0, watch=False)["escalated"]
    assert prove(world, "home_supervise", {None: "changed"}, tasks=[], clear_wakes=True)["wakes"] == []


def test_doorbell_ring_for_do_not_disturb(world):
    spawn(world, "on", "off")
    world.bosun("dnd", "on", "on")
    prove_each(world, "doorbell_ring", {"on": "ok", "off": "changed"}, dnd=True, watch=False)


@pytest.mark.parametrize("force", [False, True])
def test_guarded_teardown(world, force):
    spawn(world, "clean", "dirty", "unlanded", "landed", "dead", "vanished", "replaced")
    (world.worktree("dirty") / "draft").write_text("unsaved")
    world.commit(world.worktree("unlanded"))
    world.commit(world.worktree("landed"))
    world.git(world.project, "merge", "--squash", "fm/landed")
    world.git(world.project, "commit", "-m", "Land")
    kill(world, "dead")
    for task in ("vanished", "replaced"):
        kill(world, task)
        shutil.rmtree(world.worktree(task))
    world.worktree("replaced").symlink_to(world.project)
    expected = dict.fromkeys(("clean", "landed", "dead", "vanished"), "changed")
    expected |= {"gone": "ok", "replaced": "not-a-worktree"}
    expected |= {"dirty": "changed" if force else "uncommitted-changes"}
    expected |= {"unlanded": "changed" if force else "unlanded-commits"}
    prove_each(world, "guarded_teardown", expected, force=force)


def test_salvage_restore(world):
    spawn(world, "salvaged", "occupied", "respawned")
    (world.worktree("salvaged") / "draft").write_text("unsaved")
    occupied = world.worktree("occupied")
    world.bosun("teardown", "salvaged", "occupied", "respawned", "--force")
    occupied.mkdir()
    spawn(world, "respawned")
    expected = {"salvaged": "changed", "occupied": "target-exists", "respawned": "task-exists", "never": "no-salvage"}
    prove_each(world, "salvage_restore", expected)


@pytest.mark.parametrize(
    ("options", "expected", "left"),
    [
        ({}, {None: "ok"}, ["a", "b"]),
        ({"older_than": "1d"}, {"a": "ok", "b": "ok"}, ["a", "b"]),
        ({"tasks": ["a", "never"]}, {"a": "changed", "never": "ok"}, ["b"]),
    ],
)
def test_salvage_purge(world, options, expected, left):
    spawn(world, "a", "b")
    world.bosun("teardown", "a", "b")
    assert [held["id"] for held in prove(world, "salvage_purge", expected, **options)["held"]] == left


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("crew_info", {}, {"live": "ok", "dead": "ok", "broken": "ok"}),
        ("crew_info", {"task": "live"}, {"live": "ok"}),
        ("terminal_info", {"tasks": ["live", "unknown"]}, {"live": "ok", "unknown": "unknown-task"}),
        ("host_info", {}, {None: "ok"}),
    ],
)
def test_the_read_only_modules(world, name, options, expected):
    spawn(world, "live", "dead", "broken")
    world.commit(world.worktree("live"))
    kill(world, "dead")
    (world.home / "state/broken.meta").write_bytes(b"\0garbage")
    prove(world, name, expected, **options)


def test_terminal_input(world):
    spawn(world, "live", "dead")
    kill(world, "dead")
    prove_each(world, "terminal_input", {"live": "changed", "dead": "agent-dead"}, idempotent=False, text="typed")
    assert world.screen("live").count("typed") == 2


def test_the_secondmate_modules(world):
    def step(name, verdict, **options):
        return prove(world, name, {"mate": verdict}, watch=False, **options)["tasks"]

    planning = {"task": "mate", "state": "planned", "projects": [world.project]}
    planned = step("secondmate_entry", "ok", path=world.user_home / "mate", **planning)
    made = step("secondmate_home", "changed", after=planned, command=SLEEPER, charter="Mind the app.")
    # A row reports its earlier steps' changes too, and here only the registration's own are wanted.
    step("secondmate_entry", "changed", task="mate", after=[{**made[0], "actions": []}])
    moved = step("secondmate_entry", "ok", path=world.user_home / "moved", **planning)
    step("secondmate_home", "id-taken", after=moved, command=SLEEPER)
