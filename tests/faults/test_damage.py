"""A real full disk and a real read-only home, each in a mount namespace of its own, and other damage."""

import subprocess

import pytest
from support.programs import need
from support.steering import waiting
from support.world import alive, eventually, tree_state


@pytest.fixture
def with_mounts(world):
    unshare = [need("unshare", "apt install util-linux"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this system allows no private mounts")
    return lambda script: world.run(*unshare, "sh", "-ec", script)


def test_a_full_disk_is_a_clear_error_and_loses_nothing(world, with_mounts):
    done = with_mounts("""
        mkdir home; mount -t tmpfs -o size=2m none home
        bosun spawn t1 --project app --harness shell --no-watch
        echo work > home/worktrees/t1/wip
        cat /dev/zero > home/filler 2>/dev/null || true
        for command in "send t1 true" "teardown t1 --force" "spawn t2 --project app --harness shell"; do
            bosun $command && exit 1
        done
        test -z "$(ls home/state/t1.inbox/*.msg 2>/dev/null)"
        rm home/filler
        bosun teardown t1 t2 --force; bosun restore t1; cat home/worktrees/t1/wip
    """)
    assert done.stderr.count("No space left on device") == 3 and "Traceback" not in done.stderr
    assert done.stdout.endswith("work\n")


def test_a_read_only_home_is_a_clear_error_and_can_still_be_looked_at(world, with_mounts):
    world.spawn()
    done = with_mounts("""
        mount --bind -o ro home home
        for command in "send t1 true" "teardown t1 --force" "relaunch t1" "spawn t2 --project app --harness shell"; do
            bosun $command && exit 1
        done
        bosun status; bosun teardown t1 --check
    """)
    assert done.stderr.count("Read-only file system") == 4 and "Traceback" not in done.stderr
    assert alive(world.agent_pid()) and waiting(world.inbox()) == []


def test_after_the_tmux_server_is_killed_the_same_spawn_brings_the_crew_back(world):
    world.spawn()
    world.sh(f"kill -KILL {world.tmux('display-message', '-p', '#{pid}')}")
    eventually(lambda: not alive(world.agent_pid()))
    world.send("t1", "touch proof")
    assert world.bosun("status", "t1")["agent"] == "dead"
    world.spawn()
    eventually((world.worktree() / "proof").exists)


@pytest.mark.parametrize("name", ["t1.meta", ".t1.acquired"])
@pytest.mark.parametrize("damage", ["empty", "cut", "garbage"])
def test_a_damaged_record_is_named_and_nothing_is_touched(world, name, damage):
    world.spawn()
    eventually(lambda: "shell agent>" in world.screen())
    path, pid = world.home / "state" / name, world.agent_pid()
    path.write_bytes({"empty": b"", "cut": path.read_bytes()[:60], "garbage": bytes(range(255, -1, -1))}[damage])
    before = tree_state(world.home, world.project)
    for command in (["teardown", "t1", "--force"], ["relaunch", "t1"], ["spawn", "t1", "--harness", "shell"]):
        failed = world.bosun(*command, status=None)
        assert failed["reason"] == "invalid-record" and str(path) in failed["msg"]
    assert world.bosun("status")["tasks"][0]["agent"] == "broken"
    assert tree_state(world.home, world.project) == before and alive(pid)
