import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.steering import rings, spawn_deaf, waiting, wakes, watcher_pid
from support.world import BOSUN, alive, eventually


def watchers(world):
    listing = world.run(
        "ps", "-ww", "-o", "pid=,args=", "-p", ",".join(map(str, world.processes())), check=False
    ).stdout
    return [int(line.split()[0]) for line in listing.splitlines() if "operations.watching" in line]


def test_the_watcher_climbs_the_ladder_notifies_and_leaves_with_the_last_task(world):
    world.home = world.root / "it's $(touch injected) #{home}"
    world.env["FM_HOME"] = str(world.home)
    (world.home / "config").mkdir(parents=True)
    (world.home / "config" / "wake-command").write_bytes(b'\xef\xbb\xbfprintf %s "$1" > notified\r\n\r\n')
    spawn_deaf(world, "t1", "--grace", "1", "--attempts", "1", watch=True)
    pid = watcher_pid(world.home)
    world.bosun("send", "t1", "hi")
    notified = world.home / "notified"
    assert eventually(lambda: notified.exists() and notified.read_text()) == wakes(world.home)[0][4]
    assert rings(world) == 2 and not list(world.root.rglob("injected"))
    assert world.bosun("status")["watcher"] and watchers(world) == [pid]
    world.bosun("teardown", "t1")
    eventually(lambda: not alive(pid))


def test_one_watcher_runs_however_many_start_it_and_a_killed_one_is_replaced(world):
    spawn_deaf(world)
    assert not world.bosun("status")["watcher"]
    for _ in range(2):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: world.bosun("send", "t1", "hi"), range(4)))
        [pid] = watchers(world)
        assert "already" in world.bosun("watch")["summary"][0]
        os.kill(pid, signal.SIGKILL)
        eventually(lambda pid=pid: not alive(pid))


def test_a_watcher_that_an_agent_started_is_not_the_agents(world):
    spawn_deaf(world, "other")
    world.spawn("t1", "--brief", "bosun send other hi")
    pid = watcher_pid(world.home)
    if Path("/proc/self").exists():
        assert os.readlink(f"/proc/{pid}/cwd") == "/"
    world.bosun("teardown", "t1")
    assert alive(pid)
    shutil.rmtree(world.home)
    eventually(lambda: not alive(pid))


def test_the_watcher_rings_for_a_record_whose_sender_did_not_and_is_silent(world):
    world.spawn()
    watching = world.start(BOSUN, "watch", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    (world.inbox() / "001.msg").write_text("schema=fm-task-inbox.v1\n--\ntrue")
    eventually(lambda: not waiting(world.inbox()))
    world.bosun("teardown", "t1")
    assert watching.communicate()[0] == "no task is left to watch\n"


def test_a_quiet_pass_starts_no_process(world):
    spawn_deaf(world)
    world.send("t1", "hi")
    for name in ("tmux", "git", "ps"):
        world.program(name, f"touch {world.root}/started")
    assert not world.bosun("watch", "--once")["changed"]
    assert not (world.root / "started").exists()
    (world.bin / "tmux").unlink()


def test_a_broken_record_does_not_stop_the_pass(world):
    for task in ("a", "b"):
        spawn_deaf(world, task)
        world.send(task, "hi")
    (world.home / "state" / "a.meta").write_text("garbage")
    result = world.bosun("watch", "--once", "--grace", "0", status=3)
    assert [(row["failed"], row.get("rung")) for row in result["tasks"]] == [(True, None), (False, True)]


def test_the_notifier_may_run_bosun_and_its_failure_is_a_wake(world):
    spawn_deaf(world)
    script = "#!/bin/sh\nbosun ring t1 --force --no-watch && touch rang\necho broken >&2\nexit 7\n"
    (world.home / "config" / "wake-command").write_text(script)
    world.send("t1", "hi")
    world.bosun("watch", "--once", "--grace", "0", "--attempts", "0")
    assert (world.home / "rang").exists() and "status 7. broken" in wakes(world.home)[1][4]
