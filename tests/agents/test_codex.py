"""Codex through its app server: the holds, the receipts and the thread."""

import os
import re
import shutil
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from ansible_collections.bosun.crew.plugins.module_utils._core import api
from ansible_collections.bosun.crew.plugins.module_utils._core.harnesses.codex.client import Client, connected
from support.world import eventually, tree_state

pytestmark = pytest.mark.parametrize("harness", ["codex"])


def call(world, method, **params):
    with connected(world.record()["bosun_codex_socket"]) as client:
        return client.call(method, threadId=world.record()["bosun_codex_thread"], **params)


def items(world):
    cursor = None
    while True:
        page = call(world, "thread/items/list", cursor=cursor, limit=100)
        yield from (entry["item"] for entry in page["data"])
        if not (cursor := page["nextCursor"]):
            return


def receipts(world):
    """The client id of every doorbell in the conversation."""
    return [item["clientId"] for item in items(world) if (item.get("clientId") or "").startswith("bosun-")]


def forget_the_ring(rig):
    """Leave the ladder as a sender does that is killed just after its call."""
    for name in (".announced", ".ring-state"):
        (rig.inbox / name).unlink(missing_ok=True)


@contextmanager
def lasting(rig, command):
    """Type something that calls the model, and keep it from ending."""
    with rig.model.stalled():
        before = len(rig.model.requests)
        rig.type(command)
        eventually(lambda: len(rig.model.requests) > before)
        yield


@pytest.fixture
def operate(world, monkeypatch):
    """Run an operation in this process, where it is quick and can be interfered with."""

    def run(operation, **options):
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", dict(world.env))
            return api.call(operation, {"home": str(world.home), "task": "t1", "watch": False, **options})

    return run


@pytest.fixture
def send_with_a_gap(rig, operate, monkeypatch):
    """Send a steer, and let something happen between the look at the thread and the call."""

    def send(name, in_the_gap):
        real, calls = Client.call, []

        def call_later(client, method, **params):
            if "clientUserMessageId" in params:
                calls.append((method, params))
                in_the_gap()
            return real(client, method, **params)

        operate("inbox_enqueue", message=rig.deed(name), message_id=name)
        with monkeypatch.context() as patch:
            patch.setattr(Client, "call", call_later)
            return operate("doorbell_ring"), calls

    return send


def test_a_steer_is_held_through_a_review_a_compaction_and_dnd_and_the_watcher_delivers_it(rig, world):
    rig.spawn(watch=True)
    assert call(world, "thread/read")["thread"]["name"] == "fm-t1"
    for command, reason in (("/review the readme", "review"), ("/compact", "compaction")):
        with lasting(rig, command):
            before = tree_state(rig.inbox)
            foreseen = rig.send(reason, "--check")
            assert rig.state() == "working" and tree_state(rig.inbox) == before
            for result in (foreseen, rig.send(reason), rig.ring("--grace", "0")):
                assert (result["outcome"], result["reason"]) == ("held", reason)
            assert rig.unread() and not (rig.inbox / ".ring-state").exists()
            os.utime(rig.inbox / rig.unread()[0], (0, time.time() - 31 * 60))
            rig.ring()
            assert f"{rig.unread()[0]}, sent" in world.bosun("status")["wakes"][-1]["payload"]
        rig.await_drained()
        eventually(lambda: not (rig.inbox / ".escalated").exists())

    world.bosun("dnd", "t1", "on")
    assert rig.send("dnd")["reason"] == "dnd"
    assert len(receipts(world)) == 2
    world.bosun("dnd", "t1", "off")
    rig.await_drained()
    assert rig.deeds() == ["review", "compaction", "dnd"] and len(receipts(world)) == 3


def test_a_rejected_steer_starts_no_turn_and_is_retried(rig, world, send_with_a_gap):
    rig.spawn()
    with lasting(rig, "think"):
        turn = call(world, "thread/turns/list")["data"][0]["id"]

        def end_the_turn():
            rig.model.answering.set()
            rig.await_state("idle")

        result, calls = send_with_a_gap("late", end_the_turn)

    assert (result["outcome"], result["reason"]) == ("held", "rejected")
    assert [(method, params["expectedTurnId"]) for method, params in calls] == [("turn/steer", turn)]
    assert rig.unread() == ["001.msg"] and not receipts(world) and "Firstmate" not in rig.shown()
    assert rig.ring()["rung"]
    rig.await_drained()
    assert rig.deeds() == ["late"]


def test_a_ring_that_was_cut_short_is_made_once(rig, world, send_with_a_gap):
    rig.spawn()
    with rig.model.stalled():
        rig.send("started")
        eventually(lambda: receipts(world))
        forget_the_ring(rig)
        assert rig.ring()["rung"]
    rig.await_drained()
    assert len(receipts(world)) == 1

    with rig.busy():
        rig.send("steered")
        forget_the_ring(rig)
        assert rig.ring()["reason"] == "unconfirmed"
    rig.await_drained()
    assert len(receipts(world)) == 2

    def crash():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        send_with_a_gap("unsent", crash)
    assert rig.ring()["rung"]
    rig.await_drained()
    assert rig.deeds() == ["started", "steered", "unsent"] and len(set(receipts(world))) == len(receipts(world)) == 3


def test_a_steer_that_escape_dropped_is_rung_again(rig, world):
    rig.spawn()
    with rig.busy():
        assert rig.send("dropped")["rung"]
        rig.press("Escape")
        rig.await_state("idle")
    assert rig.unread() == ["001.msg"] and not receipts(world)

    assert rig.ring("--grace", "0")["rung"]

    rig.await_drained()
    assert rig.deeds() == ["dropped"]


def test_after_a_persons_new_thread_steers_are_held_and_then_follow_it(rig, world):
    rig.spawn()
    first = world.record()["bosun_codex_thread"]
    # A second client keeps the first thread loaded, as a turn that still ran in it would.
    with connected(world.record()["bosun_codex_socket"]) as client:
        client.call("thread/resume", threadId=first)
        rig.type("/new")
        eventually(lambda: len(client.call("thread/loaded/list")["data"]) > 1)
        assert rig.send("moved")["reason"] == "thread-uncertain"

    eventually(lambda: rig.ring()["rung"])

    rig.await_drained()
    assert rig.deeds() == ["moved"] and "Firstmate" in rig.shown() and not receipts(world)
    world.bosun("relaunch", "t1", "--no-watch")
    assert world.record()["bosun_codex_thread"] != first and eventually(lambda: "Firstmate" in rig.shown())


def test_without_its_server_the_agent_is_dead_and_a_relaunch_resumes_the_thread(rig, world):
    rig.spawn("--bypass-permissions")
    record = world.record()
    socket = Path(record["bosun_codex_socket"]).resolve()

    Path(record["bosun_codex_socket"]).unlink()
    assert rig.state() == "unknown" and rig.send("queued", "--check")["reason"] == "server-unreachable"

    os.killpg(int(record["bosun_codex_server"].split()[0]), signal.SIGKILL)

    rig.await_state("dead")
    assert rig.send("queued")["reason"] == "dead"
    world.bosun("relaunch", "t1", "--no-watch", "--model", "other", "--effort", "low", "--no-bypass-permissions")
    rig.await_drained()
    assert world.record()["bosun_codex_thread"] == record["bosun_codex_thread"] and rig.deeds() == ["queued"]
    assert (rig.model.requests[-1]["model"], rig.model.requests[-1]["reasoning"]["effort"]) == ("other", "low")
    # Codex stores permissions with the thread, and would keep the bypass.
    resumed = call(world, "thread/resume")
    assert (resumed["approvalPolicy"], resumed["sandbox"]["type"]) == ("on-request", "workspaceWrite")

    with rig.busy():
        world.bosun("teardown", "t1")
    assert not list(socket.parent.glob(f"{socket.name}*"))
    assert not list(world.user_home.glob(f".codex/**/{record['bosun_codex_thread']}.lock"))
    assert "turn_aborted" in next(world.user_home.glob(".codex/sessions/**/*.jsonl")).read_text()


def test_a_thread_that_codex_has_lost_is_replaced(rig, world):
    rig.spawn("--brief", "Remember the word marlinspike.")
    first = world.record()["bosun_codex_thread"]
    for pid in (world.agent_pid(), int(world.record()["bosun_codex_server"].split()[0])):
        os.killpg(pid, signal.SIGKILL)
    rig.await_state("dead")
    shutil.rmtree(world.user_home / ".codex")
    rig.configure()
    rig.model.requests.clear()

    world.bosun("relaunch", "t1", "--no-watch")

    assert eventually(lambda: rig.model.heard("marlinspike")) and world.record()["bosun_codex_thread"] != first


@pytest.mark.parametrize(
    ("setting", "writable"),
    [
        ('sandbox_workspace_write.writable_roots = ["{root}/own"]', {"own", "worktree"}),
        ('sandbox_mode = "read-only"', set()),
        (
            'default_permissions = "mine"\npermissions.mine.extends = ":read-only"\n'
            'permissions.mine.filesystem."{root}/own" = "write"',
            {"own"},
        ),
    ],
    ids=["workspace", "read-only", "profile"],
)
def test_the_users_sandbox_gains_the_inbox_the_status_file_and_the_report_only(rig, world, setting, writable):
    rig.configure()
    config = world.user_home / ".codex" / "config.toml"
    config.write_text(f"{setting.format(root=world.root)}\n{config.read_text()}")
    (world.root / "own").mkdir()
    world.spawn("t1", "--harness", "codex", "--kind", "scout")
    places = {
        "own": world.root / "own" / "file",
        "worktree": world.worktree() / "file",
        "state": world.home / "state" / "file",
        "report": world.home / "data" / "t1" / "report.md",
    }
    rig.await_state("idle")

    world.send("t1", f"run: echo 'done: it' | tee -a $FM_TASK_STATUS {' '.join(map(str, places.values()))}")

    rig.await_drained()
    assert {name for name, path in places.items() if path.exists()} == {"report", *writable}
    assert (world.home / "state" / "t1.status").read_text() == "done: it\n"


def test_no_launch_trusts_a_project_for_the_user(rig, world):
    rig.configure(trusted=False)
    config = world.user_home / ".codex" / "config.toml"

    assert world.spawn("t1", "--harness", "codex")["waiting"]
    assert world.bosun("relaunch", "t1", "--no-watch")["waiting"]
    assert "trust_level" not in config.read_text()

    config.write_text(f'projects."{world.project}".trust_level = "untrusted"\n{config.read_text()}')
    world.bosun("relaunch", "t1", "--no-watch")
    assert call(world, "thread/resume")["approvalPolicy"] == "untrusted"


def test_a_broken_configuration_fails_the_spawn_in_codexs_own_words(rig, world):
    rig.configure()
    (world.user_home / ".codex" / "config.toml").write_text("this is not TOML")

    failed = world.spawn("t1", "--harness", "codex", status=1)

    assert failed["reason"] == "agent-not-started" and "config.toml" in failed["msg"]
    assert not world.processes()


def test_codex_as_a_plain_command_is_rung_by_typing(rig, world):
    rig.configure()
    world.spawn("t1", "--command", "codex --sandbox danger-full-access hello")
    eventually(lambda: rig.model.heard("hello"))
    rig.await_state("idle")

    assert rig.send("typed")["rung"]

    rig.await_drained()
    assert rig.deeds() == ["typed"] and "bosun_codex_socket" not in world.record()


def test_a_hundred_steers_raced_against_short_turns_are_each_handled_once(rig, world, operate):
    rig.spawn("--bypass-permissions")

    def drained_and_idle():
        idle = call(world, "thread/read")["thread"]["status"]["type"] == "idle"
        if idle and rig.unread():
            operate("doorbell_ring", grace=0, attempts=99)
        return idle and not rig.unread()

    for number in range(100):
        operate("inbox_enqueue", message=f"Steer {number}.", message_id=str(number))
        # Somebody else's turn. Over the rounds the ring meets its start, its middle and its end.
        call(world, "turn/start", input=[{"type": "text", "text": "Say something short."}])
        time.sleep(number % 20 / 100)
        assert operate("doorbell_ring")["outcome"] in ("rung", "held")
        eventually(drained_and_idle)

    moves = [entry for entry in items(world) if entry["type"] == "commandExecution" and "mv " in entry["command"]]
    assert [int(re.search(r"(\d+)\.msg", move["command"])[1]) for move in moves] == list(range(1, 101))
    assert len(set(receipts(world))) == len(receipts(world))
