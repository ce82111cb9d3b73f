"""Treehouse: on its stand-in, and on the real program if that is on PATH."""

import json

import pytest
from support.spawning import foreseen, head, kill_agent, spawn, written
from support.standins import installed, variants
from support.world import alive


@pytest.fixture(autouse=True, params=variants("treehouse"))
def treehouse(request, world):
    world.env["TREEHOUSE_NO_UPDATE_CHECK"] = "1"
    with installed(world, request.param):
        yield


def holders(world):
    slots = json.loads(world.run("treehouse", "status", "--json", cwd=world.project).stdout)
    return [slot["lease_holder"] for slot in slots]


def settings(world, toml):
    file = world.user_home / ".config/treehouse/config.toml"
    file.parent.mkdir(parents=True)
    file.write_text(toml)


def test_the_next_task_gets_the_warm_caches_and_none_of_the_secrets(world):
    slot = spawn(world)
    assert holders(world) == ["fm-t1"] and "worktree_provider" not in world.record()
    world.sh("mkdir node_modules build; echo warm >node_modules/library; echo KEY=1 | tee .env >build/key", slot)
    world.bosun("teardown", "t1")
    assert holders(world) == [""]
    assert spawn(world, "t2") == slot
    assert world.git(slot, "ls-files", "--others") == "node_modules/library"


def test_our_guards_come_first_and_a_restore_leaves_the_slot_to_its_next_task(world):
    slot = spawn(world)
    world.git(slot, "checkout", "-qb", "fm/t1")
    work = world.commit(slot)
    world.sh("echo KEY=1 >.env; echo draft >notes", slot)
    assert world.bosun("teardown", "t1", status=3)["reason"] == "uncommitted-changes"
    assert holders(world) == ["fm-t1"]
    world.bosun("teardown", "t1", "--force")
    assert spawn(world, "t2") == slot and world.git(slot, "ls-files", "--others") == ""

    world.bosun("restore", "t1")
    world.bosun("relaunch", "t1", "--no-watch")
    tree = world.worktree()
    assert tree != slot and head(world, tree) == (work, "fm/t1")
    assert world.sh("cat .env notes", tree) == "KEY=1\ndraft"
    world.bosun("teardown", "t1", "--force")
    assert holders(world) == ["fm-t2"] and alive(world.agent_pid("t2"))


def test_a_slot_that_was_leased_on_gets_no_second_agent_and_is_not_reset(world):
    slot = spawn(world)
    kill_agent(world)
    world.run("treehouse", "return", "--force", slot, cwd=world.project)
    assert spawn(world, env={"FM_HOME": str(world.root / "other-home")}) == slot
    (slot / "theirs").touch()
    assert foreseen(world, status=3)["reason"] == "lease-lost"
    world.bosun("teardown", "t1", status=3)
    world.bosun("teardown", "t1", "--force")
    assert (slot / "theirs").exists() and holders(world) == ["fm-t1"]


def test_a_free_slot_that_a_task_still_records_is_passed_over(world):
    slot = spawn(world)
    kill_agent(world)
    world.run("treehouse", "return", "--force", slot, cwd=world.project)
    assert spawn(world, "t2") != slot
    assert holders(world) == ["", "fm-t2"]


def test_a_slot_of_another_clone_of_the_same_origin_is_passed_over(world):
    slot = spawn(world)
    world.bosun("teardown", "t1")
    second = world.root / "second" / "app"
    world.run("git", "clone", "-q", world.origin, second)
    tree = spawn(world, "t2", project=second)
    assert tree != slot and str(tree) in world.git(second, "worktree", "list")
    assert holders(world) == ["", "fm-t2"]


def test_a_full_pool_is_an_error_and_never_plain_git(world):
    settings(world, "max_trees = 1")
    spawn(world)
    failure = world.spawn("t2", status=1)
    assert failure["reason"] == "provider-failed" and "in use" in failure["msg"]
    assert not (world.home / "worktrees").exists() and not list((world.home / "state").glob("*t2*"))


def test_what_its_hook_leaves_neither_hangs_the_spawn_nor_blocks_teardown(world):
    settings(world, "[hooks]\npost_create = ['touch generated; sleep 600 & echo $! >~/pid']")
    slot = spawn(world)
    pid = int(written(world.user_home / "pid"))
    assert alive(pid) and (slot / "generated").exists()
    world.bosun("teardown", "t1")
    assert not alive(pid) and holders(world) == [""]


def test_a_lease_from_a_get_that_timed_out_is_returned(world):
    settings(world, "[hooks]\npost_create = ['sleep 600']")
    assert world.spawn("t1", "--timeout", "3", status=1)["reason"] == "timeout"
    world.bosun("teardown", "t1")
    assert not any(holders(world)) and not world.processes()


def test_teardown_follows_the_record(world):
    tree = spawn(world, "t1", "--provider", "git")
    world.bosun("teardown", "t1")
    assert not tree.exists() and holders(world) == []


def test_a_reply_that_is_not_understood(world):
    (world.bin / "treehouse").unlink()
    world.program("treehouse", "echo Welcome")
    assert "Welcome" in world.spawn(status=1)["msg"]
    assert not list((world.home / "state").iterdir())
