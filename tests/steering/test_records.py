import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.steering import body, rings, spawn_deaf, waiting
from support.world import alive, eventually, tree_state

BODIES = ["two\n\n", "crlf\r\nends\r\n", "{{ 1 + 1 }}", "007", "a\n--\nb", "--", "-x", "é ☃ $HOME `id` #{pane_id}"]

# The lock and the numbering, as firstmate does them.
FOREIGN_WRITER = r"""
inbox=$1
for turn in 1 2 3 4 5 6; do
  owner=$(mktemp -d "$inbox/.seq.lock.owner.XXXXXX"); echo $$ >"$owner/pid"
  until ln -sn "$owner" "$inbox/.seq.lock" 2>/dev/null; do sleep 0.01; done
  last=$( (ls "$inbox"; ls "$inbox/handled") | sed -n 's/^0*\([0-9]*\)\.msg$/\1/p' | sort -n | tail -1)
  printf 'schema=fm-task-inbox.v1\n--\necho foreign-%s >>log' $turn >"$inbox/.staged"
  mv "$inbox/.staged" "$inbox/$(printf %03d $((${last:-0} + 1))).msg"
  rm "$inbox/.seq.lock"; rm -r "$owner"; sleep 0.2
done
"""


def test_the_agent_acts_on_a_steer_and_acknowledges_it(world):
    world.spawn()
    sent = world.send("t1", "echo done > proof", "--wait")
    assert (sent["record"], sent["rung"], sent["acknowledged"]) == ("001.msg", True, True)
    assert (world.worktree() / "proof").read_text() == "done\n"
    record = world.inbox() / "handled" / "001.msg"
    assert record.read_text().startswith("schema=fm-task-inbox.v1\nat=20")
    assert record.stat().st_mode & 0o777 == 0o600


def test_bodies_are_byte_exact_and_stay_off_the_terminal(world):
    spawn_deaf(world)
    for text in BODIES:
        assert body(world.inbox() / world.send("t1", "--", text)["record"]) == text.encode()
    content = b"\xef\xbb\xbf/clear secret" + bytes(range(256))
    (world.root / "message").write_bytes(content)
    assert body(world.inbox() / world.send("t1", "--file", "message")["record"]) == content
    sent = world.send("t1", "--file", "-", stdin="piped secret\n")
    assert body(world.inbox() / sent["record"]) == b"piped secret\n"
    assert rings(world) == len(BODIES) + 2
    assert "secret" not in world.screen() + str(sent)


@pytest.mark.parametrize(
    ("arguments", "reason", "status"),
    [
        (["t1", ""], "empty-message", 2),
        (["t1", " \n"], "empty-message", 2),
        (["t1", "--file", "/dev/zero"], "message-too-large", 2),
        (["t1", "--file", "absent"], "unreadable-file", 2),
        (["t1", "hi", "--message-id", "a\nb"], "invalid-message-id", 2),
        (["t2", "hi"], "unknown-task", 1),
        (["../t1", "hi"], "invalid-id", 2),
    ],
)
def test_a_send_that_fails_delivers_nothing(world, arguments, reason, status):
    spawn_deaf(world)
    before = tree_state(world.home)
    assert world.send(*arguments, status=status)["reason"] == reason
    assert tree_state(world.home) == before


def test_a_message_id_delivers_once(world):
    spawn_deaf(world)
    assert world.send("t1", "hi", "--message-id", "m")["changed"]
    for step in ("true", "mv 001.msg handled/", "rm handled/*"):
        world.sh(step, cwd=world.inbox())
        again = world.send("t1", "hi", "--message-id", "m")
        assert (again["changed"], again["record"]) == (False, "001.msg")
        assert world.send("t1", "other", "--message-id", "m", status=1)["reason"] == "message-id-conflict"
    assert rings(world) == 1
    assert world.send("t1", "hi", "--message-id", "n")["record"] == "002.msg"


def test_an_id_used_again_starts_with_a_clean_inbox(world):
    for text in ("first", "second"):
        spawn_deaf(world)
        assert world.send("t1", text, "--message-id", "m")["record"] == "001.msg"
        assert world.bosun("teardown", "t1")["unread_steers"] == 1


def test_order_is_numeric_past_999(world):
    world.spawn()
    (world.inbox() / "handled" / "998.msg").touch()
    world.bosun("dnd", "t1", "on")
    names = [world.send("t1", f"echo {number} >> log")["record"] for number in range(3)]
    assert names == ["999.msg", "1000.msg", "1001.msg"]
    world.bosun("dnd", "t1", "off")
    eventually(lambda: not waiting(world.inbox()))
    assert (world.worktree() / "log").read_text().split() == ["0", "1", "2"]


def test_writers_at_once_lose_nothing_and_repeat_nothing(world):
    world.spawn()
    world.env["FM_TASK_INBOX_LOCK_WAIT_SECS"] = "60"
    foreign = world.start("sh", "-ec", FOREIGN_WRITER, "sh", world.inbox())
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda n: world.send("t1", f"echo ours-{n % 16} >>log", "--message-id", str(n % 16)), range(24)))
    assert foreign.wait() == 0
    world.send("t1", "true", "--wait")
    expected = [*(f"ours-{n}" for n in range(16)), *(f"foreign-{n}" for n in range(1, 7))]
    assert sorted((world.worktree() / "log").read_text().split()) == sorted(expected)
    assert sorted(os.listdir(world.inbox() / "handled")) == [f"{n:03d}.msg" for n in range(1, 24)]


@pytest.mark.parametrize("lock", [".meta-t1.lock", "t1.inbox/.seq.lock"])
def test_a_live_holders_lock_is_respected_and_a_dead_ones_is_broken(world, lock):
    spawn_deaf(world)
    holder = world.start("sleep", "600")
    path = world.home / "state" / lock
    owner = path.with_name(f"{path.name}.owner.AbCdEf")
    owner.mkdir()
    (owner / "pid").write_text(f"{holder.pid}\n")
    path.symlink_to(owner)
    failed = world.send("t1", "hi", status=1, env={"FM_TASK_INBOX_LOCK_WAIT_SECS": "0.1"})
    assert failed["reason"] == "lock-timeout" and str(holder.pid) in failed["msg"]
    assert waiting(world.inbox()) == []
    holder.kill()
    holder.wait()
    assert world.send("t1", "hi")["record"] == "001.msg"
    assert list(world.home.rglob("*.lock*")) == []


def test_a_record_that_changes_under_the_lock_gets_nothing(world):
    spawn_deaf(world)
    state = world.home / "state"
    owner = state / ".meta-t1.lock.owner.AbCdEf"
    owner.mkdir()
    (owner / "pid").write_text(f"{os.getpid()}\n")
    (state / ".meta-t1.lock").symlink_to(owner)
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(world.send, "t1", "hi", status=1, env={"FM_TASK_INBOX_LOCK_WAIT_SECS": "60"})
        eventually(lambda: len(list(state.glob(".meta-t1.lock.owner.*"))) == 2)
        (state / "t1.meta").write_text((state / "t1.meta").read_text().replace(":fm-t1", ":elsewhere"))
        (state / ".meta-t1.lock").unlink()
    assert sending.result()["reason"] == "endpoint-changed"
    assert waiting(world.inbox()) == []


def test_a_dead_agent_still_gets_its_record(world):
    spawn_deaf(world)
    world.tmux("kill-server")
    eventually(lambda: not alive(world.agent_pid()))
    sent = world.send("t1", "hi")
    assert (sent["failed"], sent["rung"], sent["reason"]) == (False, False, "dead")
    assert "not rung" in sent["warnings"][0]
    assert waiting(world.inbox()) == ["001.msg"]


def test_a_foreign_pane_is_not_typed_into(world):
    spawn_deaf(world)
    world.tmux("set-option", "-p", "-t", world.record()["tmux_pane"], "@bosun_token", "another")
    sent = world.send("t1", "hi")
    assert (sent["rung"], waiting(world.inbox()), rings(world)) == (False, ["001.msg"], 0)


@pytest.mark.parametrize("variables", [{"FM_TASK_INBOX_GRACE_SECS": "soon"}, {"PATH": "/nowhere"}])
def test_nothing_that_goes_wrong_after_the_write_is_a_failure(world, variables):
    spawn_deaf(world)
    sent = world.send("t1", "hi", env=variables)
    assert (sent["delivered"], sent["outcome"], len(sent["warnings"])) == (True, "failed", 1)


def test_a_validation_agent_may_not_drive_the_crew(world):
    spawn_deaf(world)
    world.sh("git clone -q --bare app .no-mistakes/repos/x.git; git -C .no-mistakes/repos/x.git worktree add -q $PWD/v")
    for options in ({"env": {"NO_MISTAKES_GATE": ""}}, {"cwd": world.root / "v"}):
        assert world.send("t1", "hi", status=3, **options)["reason"] == "gate"
        assert world.spawn("t2", status=3, **options)["reason"] == "gate"
        assert world.bosun("teardown", "t1", status=3, **options)["reason"] == "gate"


def test_a_send_loads_neither_ansible_nor_git_nor_rich(world):
    spawn_deaf(world)
    bosun = shutil.which("bosun", path=world.env["PATH"])
    argv = [sys.executable, "-X", "importtime", bosun, "send", "t1", "hi", "--no-watch"]
    imports = subprocess.run(argv, env=world.env, capture_output=True, text=True, check=True).stderr
    assert {line.split("|")[-1].strip() for line in imports.splitlines()}.isdisjoint({"ansible", "git", "rich"})
