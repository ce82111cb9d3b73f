"""The action plugin's two ways to the core: in its own process, and as a module."""

import re

from support.playbooks import module, play
from support.world import eventually

AS_MODULE = {"environment": {"FROM_THE_TASK": "seen"}}


def comparable(result):
    kept = {key: value for key, value in result.items() if key != "exception" and not key.startswith("_ansible")}
    return re.sub(r"\.salvage/\w+/[\w.-]+", "", repr(sorted(kept.items())))


def test_both_give_the_same_result(world):
    world.spawn("t1", "t2", "--command", "sleep 600")
    world.send("t1", "hello", "--message-id", "first")
    world.bosun("dnd", "t1", "on")
    (world.worktree("t2") / "draft").write_text("unsaved")
    calls = [
        ("worktree_acquire", {"task": "new", "project": "./app"}),
        ("agent_launch", {"tasks": ["t1", "unknown"], "state": "restarted", "brief": "Again."}),
        ("inbox_enqueue", {"task": "t1", "message": "hello", "message_id": "first"}),
        ("doorbell_ring", {"task": "t1", "force": True}),
        ("guarded_teardown", {"tasks": ["t1", "t2"]}),
        ("crew_info", {"task": "t2"}),
        ("crew_info", {"home": "/nowhere"}),
    ]
    dry = {"check_mode": True, "diff": True, "ignore_errors": True}
    tasks = [module(name, None, {**dry, **way}, **options) for name, options in calls for way in ({}, AS_MODULE)]
    # From another directory, since Ansible starts a module in the playbook's.
    results = [*map(comparable, play(world, tasks, directory=world.temp).results())]
    assert results[::2] == results[1::2] and len(results) == 2 * len(calls)
    assert "do-not-disturb is on" in results[6]
    assert not (world.user_home / ".local").exists()


def test_environment_async_and_become_take_the_module(world):
    world.spawn("t1", "--command", "env >env.new; mv env.new env; exec sleep 600")
    runtimes = world.user_home / ".local/share/bosun/runtime"
    # A stand-in for sudo that changes no user: it drops sudo's flags and runs the rest.
    world.program("sudo", 'touch "$HOME/became"; while [ "$1" != /bin/sh ]; do shift; done; exec "$@"')

    play(world, [module("crew_info")])
    assert not runtimes.exists()

    background = {"async": 60, "poll": 1}
    tasks = [
        module("inbox_enqueue", "shipping", background, task="t1", message="hello", message_id="m"),
        module("inbox_enqueue", "shipped", background, task="t1", message="hello", message_id="m"),
        module("crew_info", None, {"become": True, "become_user": "nobody", "vars": {"ansible_pipelining": True}}),
        module("agent_launch", None, AS_MODULE, task="t1", state="restarted", watch=False),
    ]
    run = play(world, tasks)
    assert (run.result("shipping")["changed"], run.result("shipped")["changed"]) == (True, False)
    assert "hello" not in str(run.events)
    assert (runtimes / "current").exists() and (world.user_home / "became").exists()
    eventually(lambda: "FROM_THE_TASK=seen" in (world.worktree() / "env").read_text())


def test_a_runtime_that_cannot_be_kept_is_a_plain_failure(world):
    (world.root / "file").touch()
    keywords = {"environment": {"XDG_DATA_HOME": str(world.root / "file")}}
    assert play(world, [module("host_info", None, keywords)], status=2).result("")["reason"] == "runtime-unwritable"


def test_a_library_that_the_controller_lacks_is_named(world):
    (world.root / "hidden").mkdir()
    (world.root / "hidden/sitecustomize.py").write_text("import sys; sys.modules['gitdb'] = None")
    result = play(world, [module("host_info")], status=2, env={"PYTHONPATH": str(world.root / "hidden")}).result("")
    assert result["reason"] == "library-missing" and "gitdb" in result["msg"] and "requirements.txt" in result["hint"]
