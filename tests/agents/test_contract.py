"""What holds for every agent program, on the real ones. A launch takes seconds, so each test uses its own well."""

import json
import os
import re
import shlex
import signal
import time
from pathlib import Path

import pytest
from support.world import alive, eventually, tree_state

# As each of the four sets them for the commands that it runs.
CALLERS_VARIABLES = {
    "CLAUDECODE": "1",
    "CLAUDE_CODE_CHILD_SESSION": "1",
    "CLAUDE_CODE_SESSION_ID": "of-the-caller",
    "CODEX_THREAD_ID": "of-the-caller",
    "CODEX_SANDBOX_NETWORK_DISABLED": "1",
    "OPENCODE_PID": "of-the-caller",
    "PI_SESSION_FILE": "of-the-caller",
    "NO_COLOR": "1",
}
MODELS = {"codex": "other", "claude": "claude-opus-4-7", "opencode": "mock/other", "pi": "mock/other"}


def listens_on_tcp(pid):
    rows = (row.split() for name in ("tcp", "tcp6") for path in Path("/proc/net").glob(name) for row in path.open())
    listening = {f"socket:[{row[9]}]" for row in rows if row[3] == "0A"}
    return any(os.path.basename(os.path.realpath(link)) in listening for link in Path(f"/proc/{pid}/fd").glob("*"))


def test_a_launch_passes_on_what_was_asked_and_nothing_else(rig, world):
    world.run("tmux", "new-session", "-d", "sleep 600", env={"STALE": "of-the-server"})
    secret, brief = os.urandom(12).hex(), world.root / "brief.md"
    steps = f"run: mkdir {world.root / 'anywhere'}\n{rig.script('look', 'env >env')}"
    brief.write_text("Some words of context.\n" * 9000 + steps + "\nThe brief's last words.")
    arguments = ["--brief-file", brief, "--model", MODELS[rig.harness], "--effort", "high", "--env", "COLOUR=green"]
    # Claude Code refuses root the bypass, unless it is told that it is in a sandbox.
    environment = {"PASSED": secret, "ANSIBLE_FORKS": "9", "IS_SANDBOX": "1", **CALLERS_VARIABLES}

    spawned = rig.spawn(*arguments, "--bypass-permissions", env=environment)

    assert spawned["warnings"] == []
    assert eventually(rig.made("env").exists) and (world.root / "anywhere").exists()
    request = json.dumps(next(request for request in reversed(rig.model.requests) if request.get("tools")))
    assert request.count("Some words of context.") == 9000 and "last words." in request
    assert f'"model": "{MODELS[rig.harness].removeprefix("mock/")}"' in request and 'effort": "high"' in request
    seen = rig.made("env").read_text()
    assert f"PASSED={secret}" in seen and "COLOUR=green" in seen
    assert not re.search("ANSIBLE_|of-the-server|of-the-caller", seen)
    arguments = world.run("ps", "axww", "-o", "args=").stdout
    assert secret not in arguments and "Some words" not in arguments
    assert secret not in str(tree_state(world.home / "state", world.home / "data", Path(world.record()["tasktmp"])))
    assert not any(map(listens_on_tcp, world.processes()))
    assert world.git(world.worktree(), "status", "--porcelain", "--ignored") == "!! build/"
    assert rig.send("first")["rung"]
    rig.await_drained()


def test_a_steer_is_handled_when_idle_and_when_busy_and_a_draft_survives(rig, world):
    world.home = world.root / "Zoë's crew"
    world.env["FM_HOME"] = str(world.home)
    rig.spawn()
    ledger = world.home / "state" / "t1.status"
    named = rig.inbox / ".status" if rig.harness == "codex" else ledger

    assert world.send("t1", f"run: echo 'working: begun' >> {shlex.quote(str(named))}")["rung"]
    rig.await_drained()
    assert ledger.read_text() == "working: begun\n"

    with rig.busy():
        assert rig.send("busy")["rung"]
        assert rig.ring("--grace", "0")["outcome"] == "held"
    rig.await_drained()
    assert rig.deeds() == ["busy"]

    rig.draft("half a thought")
    foreseen, sent = rig.send("draft", "--check"), rig.send("draft")
    expected = ("rung", "") if rig.harness == "codex" else ("skipped", "draft")
    assert (foreseen["outcome"], foreseen["reason"]) == (sent["outcome"], sent["reason"]) == expected
    if sent["rung"]:
        rig.await_drained()
    assert "half a thought" in rig.shown() and not rig.model.heard("half a thought")
    rig.press("C-u")
    eventually(lambda: "half a thought" not in rig.shown())
    rig.ring("--force")
    rig.await_drained()
    assert rig.deeds() == ["busy", "draft"]


def test_a_permission_dialog_is_left_to_a_person(rig, world):
    rig.spawn()
    forbidden = world.worktree() / "forbidden"
    rig.type(f"run: touch {forbidden}")
    rig.await_state("waiting")

    sent, forced = rig.send("later"), rig.ring("--force")

    expected = ("held", "approval") if rig.harness == "codex" else ("skipped", "dialog")
    assert (sent["outcome"], sent["reason"]) == (forced["outcome"], forced["reason"]) == expected
    assert rig.state() == "waiting" and not forbidden.exists() and rig.unread() == ["001.msg"]
    rig.approve(until=forbidden.exists)
    rig.await_state("idle")
    assert rig.ring("--force")["rung"]
    rig.await_drained()
    assert rig.deeds() == ["later"]


def test_a_relaunch_resumes_and_drains_the_inbox_and_teardown_leaves_nothing(rig, world):
    rig.spawn("--brief", "Remember the word marlinspike.")
    os.kill(world.agent_pid(), signal.SIGKILL)
    rig.await_state("dead")
    assert rig.send("queued")["reason"] == "dead"
    rig.model.requests.clear()

    world.bosun("relaunch", "t1", "--no-watch")

    rig.await_drained()
    assert rig.deeds() == ["queued"]
    assert rig.model.heard("You were restarted") and rig.model.heard("marlinspike")

    temp = Path(world.record()["tasktmp"])
    with rig.busy():
        running = world.processes()
        world.bosun("teardown", "t1")
    eventually(lambda: not any(map(alive, running)))
    assert not world.processes() and not temp.exists()


@pytest.mark.parametrize("harness", ["codex", "claude", "pi"])
def test_a_trust_dialog_is_left_to_a_person(rig, world):
    rig.configure(trusted=False)

    spawned = world.spawn("t1", "--harness", rig.harness)

    assert spawned["waiting"] and "bosun attach t1" in spawned["warnings"][0]
    assert not rig.send("trusted")["rung"]
    assert rig.state() == "waiting" and "Trust" in rig.shown() and not rig.model.requests
    if rig.harness == "claude":  # Its default is to exit.
        eventually(lambda: re.search(r"❯ (\d\. )?Yes", rig.shown()) or rig.press("Down") or time.sleep(0.5))  # noqa: RUF001
    rig.approve(until=lambda: "Trust" not in rig.shown())
    eventually(lambda: rig.model.heard("Follow your brief"))
    rig.await_state("idle")
    assert rig.ring("--force")["rung"]
    rig.await_drained()
    assert rig.deeds() == ["trusted"]
