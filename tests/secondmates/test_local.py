import re

import pytest
from support.playbooks import ansible_environment
from support.secondmates import REPLY, give_it_a_task, pending, provision
from support.steering import body, spawn_deaf, typed, wakes
from support.world import alive, eventually, tree_state

MARKER = "[fm-from-firstmate]\u2063"


def test_provisioning_converges_and_check_mode_foresees_it(world):
    (world.home / "config" / "worktree-acquire").mkdir(parents=True)
    (world.home / "config" / "crew-harness").write_bytes(b"\xef\xbb\xbfshell\r\n")
    (world.home / "config" / "worktree-acquire" / "other").write_text("make <slug>\n")
    (world.home / "config" / "wake-command").write_text("true\n")
    arguments = ("--charter", "echo $FM_HOME > seen", "--summary", "the docs (all)", "--scope", "docs; guides")
    before = tree_state(world.root)
    foreseen = provision(world, *arguments, "--check")
    assert tree_state(world.root) == before
    assert provision(world, *arguments)["actions"] == foreseen["actions"]
    assert not provision(world, *arguments)["changed"]

    home = world.root / "mate"
    assert eventually(lambda: (home / "seen").exists() and (home / "seen").read_text()) == f"{home}\n"
    assert (home / ".fm-secondmate-home").read_text() == "mate\n"
    assert (home / ".fm-secondmate-parent").read_text().splitlines()[1:] == ["route=local", f"parent_home={world.home}"]
    assert sorted(path.name for path in (home / "config").rglob("*")) == ["crew-harness", "other", "worktree-acquire"]
    assert world.git(home / "projects" / "app", "remote", "get-url", "origin") == str(world.origin)
    assert all(
        part in (home / "data" / "charter.md").read_text() for part in ("bosun spawn", "corr=", "instruction inbox")
    )
    line = rf"- mate - the docs \(all\) \(home: {home}; scope: docs; guides; projects: app; added \d{{4}}-\d\d-\d\d\)\n"
    assert re.fullmatch(line, (world.home / "data" / "secondmates.md").read_text())
    record = world.record("mate")
    assert [record[key] for key in ("kind", "mode", "home", "project")] == ["secondmate"] * 2 + [str(home)] * 2
    assert "worktree_provider" not in record


@pytest.mark.parametrize(
    ("task", "path", "reason"),
    [
        ("other", "home", "nested-home"),
        ("other", "home/inside", "nested-home"),
        ("other", ".", "nested-home"),
        ("other", "mate/inside", "nested-home"),
        ("other", "app", "foreign-home"),
        ("mate", "elsewhere", "id-taken"),
    ],
)
def test_a_home_must_be_its_own(world, task, path, reason):
    provision(world)
    before = tree_state(world.home / "data", world.project, world.root / "elsewhere", world.root / "mate" / "inside")
    assert provision(world, task=task, path=path, status=3)["reason"] == reason
    assert (
        tree_state(world.home / "data", world.project, world.root / "elsewhere", world.root / "mate" / "inside")
        == before
    )


def test_a_steer_is_marked_and_its_reply_resolves_it(world):
    provision(world)
    corr = world.send("mate", REPLY, "--message-id", "m", "--wait")["corr"]
    assert body(world.inbox("mate") / "handled" / "001.msg").decode() == f"{MARKER}corr={corr} {REPLY}"
    assert not world.send("mate", REPLY, "--message-id", "m")["changed"]
    assert [path.name for path in (world.home / "state" / "pending-replies").iterdir()] == [corr]
    assert pending(world, corr)["phase"] == "awaiting_report" and pending(world, corr)["delivered_epoch"]
    assert [world.bosun("watch", "--once")["changed"] for _ in range(2)] == [True, False]
    assert pending(world, corr)["phase"] == "resolved"


def test_typed_commands_are_marked_and_a_marker_is_never_doubled(world):
    world.bosun("secondmate", "mate", "--path", "mate", "--command", f"cat > {world.root}/mate.typed", "--no-watch")
    corr = world.send("mate", "/compact")["corr"]
    assert typed(world, "mate") == [f"{MARKER}corr={corr} /compact"]
    marked = f"{MARKER}corr=0123456789abcdef again"
    assert world.send("mate", marked)["corr"] == "0123456789abcdef"
    assert body(world.inbox("mate") / "001.msg").decode() == marked


def test_an_overdue_reply_and_the_crews_wakes_are_each_surfaced_once(world):
    provision(world)
    corr = world.send("mate", "\n: secret", "--wait")["corr"]
    assert world.bosun("status", "mate")["pending_replies"][0]["corr"] == corr
    entry = world.home / "state" / "pending-replies" / corr
    entry.write_text(re.sub(r"(created|delivered)_epoch=\d+", r"\1_epoch=1000", entry.read_text()))
    spawn_deaf(world, "child", "--home", "mate")
    world.send("child", "hi", "--home", "mate")
    world.bosun("watch", "--once", "--home", "mate", "--grace", "0", "--attempts", "0")
    world.bosun("watch", "--once")
    assert ["child.inbox" in wake[4] for wake in wakes(world.home)] == [True, False]
    assert corr in wakes(world.home)[1][4] and "secret" not in wakes(world.home)[1][4]
    world.bosun("wakes", "--clear")
    assert not world.bosun("watch", "--once")["changed"] and wakes(world.home) == []


@pytest.mark.parametrize("marker_survives", [True, False])
def test_bookkeeping_that_fails_after_the_write_fails_no_send(world, marker_survives):
    provision(world)
    world.bosun("dnd", "mate", "on")
    corr = world.send("mate", "hi", "--message-id", "m", "--check")["corr"]
    directory = world.home / "state" / "pending-replies"
    # As a send that was killed before its write left it; a directory where a file is staged makes each write fail.
    directory.mkdir()
    (directory / corr).write_text("task_id=mate\ncreated_epoch=9999999999\nphase=awaiting_report\ndelivered_epoch=\n")
    obstacles = [directory / f".{corr}.tmp"] + [directory / f".delivery-confirmed-{corr}.tmp"] * (not marker_survives)
    for obstacle in obstacles:
        obstacle.mkdir()
    sent = world.send("mate", "hi", "--message-id", "m")
    assert ("reply-tracking-degraded (steer delivered, do not resend)" in str(sent["warnings"])) != marker_survives
    for obstacle in obstacles:
        obstacle.rmdir()
    assert not world.bosun("watch", "--once")["changed"]
    assert bool(pending(world, corr)["delivered_epoch"]) == marker_survives


def test_a_failed_send_leaves_no_pending_reply(world):
    provision(world)
    (world.inbox("mate") / ".receipts").write_text("in the way")
    world.send("mate", "hi", status=1)
    assert list((world.home / "state" / "pending-replies").iterdir()) == []


def test_teardown_refuses_then_salvages_everything_and_can_be_undone(world):
    provision(world)
    home = world.root / "mate"
    wip = give_it_a_task(world, home)
    commit = world.commit(home / "projects" / "app")
    refused = world.bosun("teardown", "mate", status=3)
    assert [refusal["reason"] for refusal in refused["refusals"]] == ["has-tasks", "unlanded-work"]
    pids = [world.agent_pid("mate"), int(re.search(r"bosun_process=(\d+)", (home / "state/child.meta").read_text())[1])]

    foreseen = world.bosun("teardown", "mate", "--force", "--check")
    assert world.bosun("teardown", "mate", "--force")["actions"] == foreseen["actions"]
    assert not home.exists() and not any(map(alive, pids))
    assert (world.home / "data" / "secondmates.md").read_text() == ""
    assert not world.bosun("teardown", "mate")["changed"]

    foreseen = world.bosun("restore", "mate", "--check")
    assert world.bosun("restore", "mate")["actions"] == foreseen["actions"]
    assert not world.bosun("restore", "mate")["changed"]
    assert wip.read_text() == "work\n" and world.git(home / "projects" / "app", "rev-parse", "HEAD") == commit
    world.bosun("relaunch", "mate", "--no-watch")
    assert world.send("mate", "\nbosun relaunch child --no-watch", "--wait")["acknowledged"]
    assert not provision(world)["changed"]

    world.bosun("teardown", "mate", "--force")
    world.bosun("purge", "mate")
    assert list(world.root.glob("*mate*")) + list(world.root.glob(".mate*")) == []


@pytest.mark.parametrize(
    "damage",
    [
        "echo garbage > mate/state/zchild.meta",
        "sed -i.bak s/provider=git/provider=magic/ mate/state/zchild.meta",
        "echo backend=magic >> mate/state/zchild.meta",
        "rm -r mate/projects/app/.git/worktrees/zchild",
        "echo another > mate/.fm-secondmate-home",
    ],
)
def test_force_changes_nothing_if_one_descendant_or_the_marker_is_wrong(world, damage):
    provision(world)
    world.bosun("spawn", "child", "zchild", "--home", "mate", "--project", "app", "--harness", "shell", "--no-watch")
    eventually(lambda: len(list(world.root.glob("*/state/*.inbox/.briefed"))) == 3)
    world.sh(damage)
    before = tree_state(world.home, world.root / "mate")
    world.bosun("teardown", "mate", "--force", status=3)
    assert tree_state(world.home, world.root / "mate") == before and alive(world.agent_pid("mate"))


def test_a_secondmates_own_secondmate_goes_and_comes_back_with_it(world):
    provision(world)
    provision(world, "--home", "mate", task="third")
    world.spawn("child", "--home", "third", "--brief", "echo work > wip", project="app")
    wip = world.root / "third" / "worktrees" / "child" / "wip"
    eventually(wip.exists)
    world.bosun("teardown", "mate", "--force")
    assert not (world.root / "third").exists()
    world.bosun("restore", "mate")
    assert wip.read_text() == "work\n"


def test_one_that_has_replied_is_still_brought_back_and_a_home_made_anew_is_still_heard(world):
    for _ in range(2):
        assert provision(world)["changed"]
        world.send("mate", REPLY, "--wait")
        spawn_deaf(world, "child", "--home", "mate", project="app")
        world.send("child", "hi", "--home", "mate")
        world.bosun("watch", "--once", "--home", "mate", "--grace", "0", "--attempts", "0")
        assert any("pass on wake" in action for action in world.bosun("watch", "--once")["actions"])
        assert world.bosun("status")["tasks"][0]["needs"] == "escalation"
        world.sh("tmux kill-server; rm -rf mate; sleep 1")


def test_an_inventorys_local_host_is_this_machine_and_a_group_is_refused(world):
    world.env.update(ansible_environment(world))
    (world.root / "hosts").write_text("[both]\na ansible_connection=local\nb ansible_connection=local\n")
    assert provision(world, "-i", "hosts", "--host", "both", status=2)["reason"] == "no-host"
    provision(world, "-i", "hosts", "--host", "a")
    assert "remote_host" not in world.record("mate")
    assert give_it_a_task(world, world.root / "mate").exists()
