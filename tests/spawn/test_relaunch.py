"""Relaunch, and spawning again."""

import shutil

import pytest
from support.spawning import IDLE, advance, foreseen, head, kill_agent, spawn, written
from support.world import alive, eventually, tree_state


def relaunch(world, *arguments, **options):
    return world.bosun("relaunch", "t1", "--no-watch", *arguments, **options)


def brief(world):
    return (world.home / "data/t1/brief.md").read_text()


def test_it_restarts_the_agent_in_the_tree_as_it_stands(world):
    world.spawn("t1", "--brief", "echo brief >>~/log")
    tree, old = world.worktree(), world.record()
    world.send("t1", "true", "--wait")
    work, pid = world.commit(tree), world.agent_pid()
    (tree / "draft").touch()
    advance(world)
    with open(world.home / "state/t1.meta", "a") as record:
        record.write("pr=7\n")

    before = tree_state(world.home)
    predicted = relaunch(world, "--check")
    assert tree_state(world.home) == before and alive(pid)
    assert relaunch(world)["actions"] == predicted["actions"]
    assert not alive(pid) and alive(world.agent_pid())
    assert head(world, tree)[0] == work and (tree / "draft").exists()
    assert world.record()["pr"] == "7" and world.record()["spawn_gen"] != old["spawn_gen"]
    assert brief(world).count("## Progress note (") == 1
    assert len(world.tmux("list-panes", "-a").splitlines()) == 1

    kill_agent(world)
    world.send("t1", "echo steer >>~/log")
    relaunch(world)
    eventually(lambda: (world.inbox() / "handled/002.msg").exists())
    assert written(world.user_home / "log") == "brief\nsteer"


def test_after_a_reboot_the_same_spawn_brings_back_the_unfinished(world):
    tasks = {"working": "working: on it", "done": "done: all", "failed": "failed: no", "again": "done: a\nworking: b"}
    command = ("spawn", *tasks, "--project", world.project, "--no-watch", *IDLE)
    world.bosun(*command)
    for task, lines in tasks.items():
        (world.home / f"state/{task}.status").write_text(f"{lines}\n")
    world.tmux("kill-server")
    eventually(lambda: not world.processes())
    # Somebody else's pane now has a recorded id.
    world.tmux("new-session", "-d", "-s", "mine", "cat")
    assert [row["changed"] for row in world.bosun(*command)["tasks"]] == [True, False, False, True]
    assert [alive(world.agent_pid(task)) for task in tasks] == [True, False, False, True]
    assert world.tmux("list-panes", "-t", "mine", "-F", "#{pane_id}") == "%0\n"
    assert not world.bosun(*command)["changed"]


def test_a_failure_keeps_the_worktree_and_the_record(world):
    tree = spawn(world)
    pid = world.agent_pid()
    assert relaunch(world, "--command", "no-such-agent", status=1)["reason"] == "program-missing"
    assert alive(pid)
    assert relaunch(world, "--command", "false", status=1)["reason"] == "agent-not-started"
    relaunch(world)
    assert (world.worktree(), world.record()["harness"]) == (tree, "cat") and alive(world.agent_pid())


def test_an_agent_that_may_be_alive_gets_no_second_beside_it(world):
    world.spawn("t1", "--command", "nohup sleep 600")
    pid = world.agent_pid()
    world.tmux("kill-server")
    assert foreseen(world, status=3)["reason"] == "agent-unverified"
    assert alive(pid)
    relaunch(world)
    assert not alive(pid)


def test_a_task_of_firstmates_is_relaunched_only_once_its_tree_is_empty(world):
    tree = world.root / "slot"
    world.git(world.project, "worktree", "add", "-q", "--detach", tree)
    (world.home / "state").mkdir(parents=True)
    (world.home / "data").mkdir()
    (world.home / "state/t1.meta").write_text(f"window=firstmate:fm-t1\nworktree={tree}\nproject={world.project}\n")
    agent = world.start("sleep", "600", cwd=tree)
    assert relaunch(world, *IDLE, status=3)["reason"] == "agent-unverified"
    agent.kill()
    agent.wait()
    relaunch(world, *IDLE)
    assert world.record()["mode"] == "no-mistakes" and "mode=no-mistakes" in brief(world)


@pytest.mark.parametrize(("lost", "reason"), [("", "worktree-missing"), (".git", "not-a-worktree")])
def test_no_agent_starts_in_what_is_no_longer_the_worktree(world, lost, reason):
    tree = spawn(world)
    kill_agent(world)
    (tree / lost).unlink() if lost else shutil.rmtree(tree)
    assert foreseen(world, status=None)["reason"] == reason
    assert relaunch(world, status=None)["reason"] == reason


def test_env_is_never_stored_so_its_loss_is_reported(world):
    spawn(world, "t1", "--env", "TOKEN=hunter2")
    assert not any(b"hunter2" in (content or b"") for _, content in tree_state(world.home).values())
    for _ in range(2):
        assert "TOKEN" in relaunch(world)["warnings"][0]
    assert relaunch(world, "--env", "TOKEN=hunter2")["warnings"] == []


def test_what_a_live_agent_cannot_be_given_is_reported(world):
    spawn(world, "t1", "--brief", "Fix it.")
    assert foreseen(world, "--brief", "Fix it.\r\n")["warnings"] == []
    result = foreseen(world, "--brief", "Fix it twice.", "--command", "cat -u")
    assert not result["changed"] and "twice" not in brief(world)
    assert "another command" in result["warnings"][0] and "another brief" in result["warnings"][1]


def test_a_dead_agent_gets_the_new_brief_and_is_told_so(world):
    spawn(world, "t1", "--brief", "Fix it.")
    for text, changed in (("Fix it.", False), ("Fix it twice.", True)):
        kill_agent(world)
        foreseen(world, "--brief", text)
        assert brief(world).startswith(f"{text}\n") and ("have changed" in brief(world)) == changed


def test_an_unknown_task(world):
    spawn(world, "t11")
    assert "t11" in relaunch(world, status=1)["hint"]
