import os
import pty
import shlex
import signal
import subprocess

from support.steering import pass_time, spawn_deaf
from support.world import BOSUN, alive, eventually, tree_state


def say(world, task, line):
    with open(world.home / "state" / f"{task}.status", "a") as ledger:
        ledger.write(f"{line}\n")


def on_a_terminal(world, *arguments, until=None):
    ours, theirs = pty.openpty()
    process = world.start(BOSUN, *arguments, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    try:
        while not (until and until(shown.decode(errors="replace"))):
            shown += os.read(ours, 65536)
        process.send_signal(signal.SIGINT)
        while more := os.read(ours, 65536):
            shown += more
    except OSError:
        pass  # The command has ended.
    process.wait()
    os.close(ours)
    return shown.decode(errors="replace")


def test_those_that_need_a_person_come_first_with_a_command_that_works(world):
    world.bosun("spawn", *"abcdef", "--project", "app", "--harness", "shell", "--no-watch")
    eventually(lambda: all("shell agent>" in world.screen(task) for task in "abcdef"))
    say(world, "a", "working: on it")
    world.commit(world.worktree("a"))
    (world.worktree("a") / "new").touch()
    say(world, "b", "done: all of it")
    os.kill(world.agent_pid("c"), signal.SIGKILL)
    eventually(lambda: not alive(world.agent_pid("c")))
    (world.home / "state" / "d.meta").write_bytes(b"\xff\x00garbage")
    world.bosun("dnd", "e", "on")
    world.send("e", "true")
    pass_time(world.inbox("e"), 2000)
    world.bosun("ring", "e", "--no-watch")
    say(world, "f", "needs-decision [key=db]: which?")
    # It must not wait for a remote, nor write anything.
    world.git(world.project, "remote", "set-url", "origin", "ssh://localhost/app")
    world.program("ssh", f"touch {world.root}/asked")
    before = tree_state(world.home, world.project)

    status = world.bosun("status")
    rows = {row["id"]: row for row in status["tasks"]}
    needs = [("f", "decision"), ("e", "escalation"), ("d", "broken"), ("c", "dead"), ("b", "done"), ("a", "")]
    assert [(row["id"], row["needs"]) for row in status["tasks"]] == needs
    facts = ("agent", "last_status", "branch", "ahead", "uncommitted")
    assert [rows["a"][fact] for fact in facts] == ["idle", "working: on it", "fm/a", 1, 1]
    assert rows["e"]["unread"][0]["age"] >= 2000 and rows["e"]["dnd"] and len(rows["e"]["escalations"]) == 1
    reasons = [refusal["reason"] for refusal in world.bosun("status", "a")["refusals"]]
    assert reasons == ["uncommitted-changes", "unlanded-commits"]
    assert "would be refused" in world.run(BOSUN, "status", "a").stdout
    assert "needs exactly one value" in world.run(BOSUN, "status", "d").stdout
    assert tree_state(world.home, world.project) == before and not (world.root / "asked").exists()

    shown = world.run(BOSUN, "status", "--home", world.home).stdout
    for command in (line.strip() for line in shown.splitlines() if line.startswith("    bosun ")):
        world.run(*shlex.split(command), env={"FM_HOME": None})
    status = world.bosun("status")
    assert [row["id"] for row in status["tasks"] if row["needs"]] == ["e", "d"]
    assert status["salvage"]["count"] == 1

    assert "001.msg" in world.run(BOSUN, "wakes").stdout
    assert world.bosun("wakes", "--clear", "--check")["changed"] and world.bosun("wakes")["wakes"]
    assert [world.bosun("wakes", "--clear")["changed"] for _ in range(2)] == [True, False]


def test_an_agents_text_is_shown_as_text(world):
    world.spawn("t1", "--brief", r"printf '\033[31mred\033]0;title\007 ink\n'")
    say(world, "t1", "blocked: [bold]x[/bold] :smile: \x1b]0;owned\x07\x9b2J\u202eend")
    piped = world.run(BOSUN, "status").stdout
    assert "[bold]x[/bold] :smile:" in piped and "\x1b" not in piped
    for arguments in (["status"], ["status", "t1"]):
        coloured = on_a_terminal(world, *arguments)
        assert "\x1b[36m" in coloured and not {"\x07", "\x9b", "\u202e"} & set(coloured) and "\x1b]" not in coloured
    world.env["NO_COLOR"] = "1"
    assert "\x1b[36m" not in on_a_terminal(world, "status")
    assert "\nred ink\n" in eventually(lambda: "ink" in (shown := world.run(BOSUN, "peek", "t1").stdout) and shown)


def test_watch_keeps_it_live(world):
    spawn_deaf(world)

    def has_changed(shown):
        if "t1" in shown:
            say(world, "t1", "working: later")
        return "later" in shown

    assert "Traceback" not in on_a_terminal(world, "status", "--watch", until=has_changed)


def test_long_work_shows_progress_on_a_terminal_only(world):
    spawn_deaf(world)
    arguments = ("send", "t1", "hi", "--no-watch", "--timeout", "1.5")
    assert "0:00:0" in on_a_terminal(world, *arguments)
    piped = world.run(BOSUN, *arguments)
    assert piped.stdout == "t1: sent 002.msg, rung, still queued\n" and "do not resend" in piped.stderr


def test_attach_goes_to_the_agent_from_outside_tmux_and_from_inside(world):
    world.spawn("t1")
    world.spawn("t2")
    ours, theirs = pty.openpty()
    world.start(BOSUN, "attach", "t2", stdin=theirs, stdout=theirs, stderr=subprocess.DEVNULL)

    def on_show():
        return world.tmux("list-clients", "-F", "#{window_name}").strip()

    eventually(lambda: on_show() == "fm-t2")
    world.send("t2", "bosun attach t1")
    eventually(lambda: on_show() == "fm-t1")
    for descriptor in (ours, theirs):
        os.close(descriptor)


def test_a_narrow_window_keeps_what_matters(world):
    spawn_deaf(world, "upgrade-dependencies")
    (world.worktree("upgrade-dependencies") / "new").touch()
    say(world, "upgrade-dependencies", "working: running all of the tests after the first of many upgrades")
    world.env.update(COLUMNS="80", NO_COLOR="1")
    row = next(line for line in on_a_terminal(world, "status").splitlines() if "upgrade-dependencies" in line)
    assert all(part in row for part in ("unknown", "1 uncommitted", "working: running"))


def test_a_spawn_under_way_needs_nobody_and_a_killed_one_needs_running_again(world):
    (world.home / "config" / "worktree-acquire").mkdir(parents=True)
    (world.home / "config" / "worktree-acquire" / "app").write_text("touch ../<slug>.began; sleep 600")
    spawning = world.start(BOSUN, "spawn", "t1", "--project", "app", "--harness", "shell")
    eventually((world.root / "t1.began").exists)
    assert world.bosun("status", env={"FM_TASK_INBOX_GRACE_SECS": "soon"})["tasks"][0]["needs"] == ""
    spawning.kill()
    spawning.wait()
    assert world.bosun("status")["tasks"][0]["command"] == ["spawn", "t1"]


def test_a_wait_that_is_cut_short_says_how_to_retry(world):
    spawn_deaf(world)
    assert not world.send("t1", "hi", "--wait", "--timeout", "0")["acknowledged"]
    assert "--message-id" in on_a_terminal(
        world, "send", "t1", "hi", "--no-watch", "--wait", until=lambda shown: "0:00" in shown
    )
