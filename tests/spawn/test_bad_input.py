"""Bad input gets one clear sentence and a next step, before anything is created."""

import shutil
import sys

import pytest
from support.spawning import IDLE, foreseen, spawn, written
from support.world import tree_state


def refused(world, reason, status, *arguments, task="t1", **options):
    before = tree_state(world.project)
    result = foreseen(world, *arguments, task=task, status=status, **options)
    assert result["reason"] == reason and result["hint"]
    assert not world.home.exists() and tree_state(world.project) == before
    assert not world.processes()
    return result["msg"]


@pytest.mark.parametrize("task", ["../a", "a.lock", "x" * 65, "$(id)"])
def test_a_bad_id(world, task):
    assert world.spawn(task, status=2)["reason"] == "invalid-id"
    assert not world.home.exists()


@pytest.mark.parametrize(
    ("arguments", "reason", "status"),
    [
        (("--command", "no-such-agent --flag"), "program-missing", 1),
        (("--command", " "), "invalid-command", 2),
        (("--harness", "kimi"), "program-missing", 1),
        (("--harness", "clod"), "usage", 2),
        (("--base", "nope"), "unknown-base", 1),
        (("--base=--upload-pack=x",), "invalid-base", 2),
        (("--timeout", "0"), "invalid-setting", 2),
        (("--grace", "-1"), "invalid-setting", 2),
        (("--env", "A B=1"), "invalid-env", 2),
        (("--provider", "orca"), "provider-conflict", 2),
        (("--provider", "project-command"), "invalid-project-command", 1),
        (("--brief", "Delivery contract: mode=direct-PR", "--mode", "local-only"), "mode-conflict", 2),
    ],
)
def test_a_bad_option(world, arguments, reason, status):
    refused(world, reason, status, *arguments)


@pytest.mark.parametrize("key", ["project", "base"])
def test_what_yaml_read_as_a_number(world, key):
    call = f"""from ansible_collections.bosun.crew.plugins.module_utils._core import api
print(api.call("worktree_acquire", {{"project": "app", "tasks": [{{"id": "t1", "{key}": 1.10}}]}})["msg"])"""
    assert f"The {key} is not text" in world.run(sys.executable, "-c", call).stdout
    assert not world.home.exists()


def test_no_home(world):
    assert "FM_HOME" in refused(world, "no-home", 2, env={"FM_HOME": None})


def test_no_agent(world):
    assert world.bosun("spawn", "t1", "--project", world.project, status=2)["reason"] == "no-harness"
    assert not world.home.exists()


@pytest.mark.parametrize("name", ["missing", "user", "app/inside", "app/README.md"])
def test_a_path_that_is_not_a_repository(world, name):
    (world.project / "inside").mkdir()
    assert name in refused(world, "not-a-repository", 1, project=str(world.root / name))


@pytest.mark.parametrize(("missing", "kept"), [("git", "tmux"), ("tmux", "git")])
def test_a_missing_program(world, missing, kept):
    if shutil.which(missing, path="/usr/local/bin:/opt/homebrew/bin:/home/linuxbrew/.linuxbrew/bin"):
        pytest.skip(f"{missing} is where it is found whatever PATH says")
    for name in (kept, "cat"):
        (world.bin / name).symlink_to(shutil.which(name))
    assert f"apt install {missing}" in refused(world, "program-missing", 1, env={"PATH": str(world.bin)})


def test_an_old_tmux(world):
    world.program("tmux", "echo tmux 2.9a")
    assert "tmux 3.2" in refused(world, "program-too-old", 1)


def test_an_unreachable_url_keeps_its_password_to_itself(world):
    world.program("git-remote-nowhere", "exit 1")
    assert "hunter2" not in refused(world, "remote-unreachable", 1, project="nowhere://me:hunter2@localhost/app.git")


def test_a_base_that_a_url_lacks(world):
    refused(world, "unknown-base", 1, "--base", "nope", project=f"file://{world.origin}")


@pytest.mark.parametrize("branch", ["fm", "fm/t1/old"])
def test_a_branch_in_the_way(world, branch):
    world.git(world.project, "branch", branch)
    assert branch in refused(world, "branch-exists", 3)


def test_the_no_mistakes_gate(world):
    refused(world, "gate", 3, env={"NO_MISTAKES_GATE": ""})


def test_one_bad_task_stops_no_other(world):
    result = world.bosun("spawn", "good", "a..b", "--project", world.project, "--no-watch", *IDLE, status=2)
    assert [row["failed"] for row in result["tasks"]] == [False, True]


def test_odd_paths(world):
    odd = "a b'c\"d$HOME#{x}é;"
    world.home = world.root / f"home {odd}"
    temp = world.root / f"t{odd}"
    temp.mkdir()
    world.env.update(FM_HOME=str(world.home), TMPDIR=str(temp))
    project, _ = world.new_project(f"app {odd}")
    foreseen(world, "--harness", "shell", "--brief", 'pwd >"$HOME/where"', task="v1.2", project=project)
    assert written(world.user_home / "where") == str(world.home / "worktrees/v1.2")
    world.send("v1.2", "true", "--wait")
    world.bosun("relaunch", "v1.2", "--no-watch")
    world.bosun("teardown", "v1.2")
    assert not list((world.home / "worktrees").iterdir())


def test_a_callers_git_variables_do_not_redirect_it(world):
    other, _ = world.new_project("other")
    tree = spawn(world, env={"GIT_DIR": str(other / ".git"), "GIT_WORK_TREE": str(other)})
    assert str(tree) in world.git(world.project, "worktree", "list")
    assert world.git(other, "branch", "--list", "fm/*") == ""
