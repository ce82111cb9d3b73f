"""Many spawns at the same time."""

import json
import subprocess

import pytest
from support.spawning import IDLE, advance, configure, head
from support.standins import installed, variants
from support.world import BOSUN, alive


def at_once(world, tasks, project):
    argv = ("--project", project, "--json", "--no-watch", *IDLE)
    running = [world.start(BOSUN, "spawn", task, *argv, stdout=subprocess.PIPE) for task in tasks]
    results = [json.loads(process.communicate()[0]) for process in running]
    assert [result.get("msg") for result in results] == [None] * len(tasks)
    return results


def all_succeed(world, count, project=None):
    tip, tasks = advance(world), [f"t{number}" for number in range(count)]
    at_once(world, tasks, project or world.project)
    trees = {world.worktree(task) for task in tasks}
    assert len(trees) == count and {head(world, tree)[0] for tree in trees} == {tip}
    assert all(alive(world.agent_pid(task)) for task in tasks)
    assert len(world.tmux("list-panes", "-a").splitlines()) == count


def test_32_in_a_new_home_after_the_remote_has_moved(world):
    all_succeed(world, 32)


def test_with_a_command_that_fetches_and_sets_an_upstream(world):
    configure(world, "git fetch -q && git worktree add -q --track -b <slug> ../t/<slug> origin/main && cd ../t/<slug>")
    all_succeed(world, 6)


@pytest.mark.parametrize("variant", variants("treehouse"))
def test_with_treehouse(world, variant):
    with installed(world, variant):
        all_succeed(world, 6)


def test_from_a_url(world):
    all_succeed(world, 4, f"file://{world.origin}")


def test_the_same_task_gets_one_worktree_and_one_agent(world):
    results = at_once(world, ["t1"] * 6, world.project)
    assert sum("t1: start cat in tmux" in result["actions"] for result in results) == 1
    assert len(world.tmux("list-panes", "-a").splitlines()) == 1


def test_the_tasks_of_one_call_share_one_fetch(world):
    tip, trace = advance(world), world.root / "trace"
    world.bosun("spawn", *"abcd", "--project", world.project, "--no-watch", *IDLE, env={"GIT_TRACE": str(trace)})
    assert [trace.read_text().count(f"built-in: git {verb} ") for verb in ("ls-remote", "fetch")] == [1, 1]
    assert {head(world, world.worktree(task))[0] for task in "abcd"} == {tip}
