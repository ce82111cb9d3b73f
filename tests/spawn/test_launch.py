"""The first launch: the agent, its environment, its brief and its record."""

import pytest
from support.spawning import configure, foreseen, spawn, written
from support.world import alive


def brief_of(world):
    return world.home / "data/t1/brief.md"


def write_brief(world, content):
    brief_of(world).parent.mkdir(parents=True)
    brief_of(world).write_bytes(content)


def test_the_agent_is_the_panes_own_process_in_the_worktree(world):
    world.program("agent", 'echo "$$ $(pwd) $# $FM_TASK_BRIEF $FM_TASK_INBOX $GIVEN" >~/seen; exec cat')
    foreseen(world, "--command", "agent", "--env", "GIVEN=a b", "--brief", "Fix it.")
    record, tree = world.record(), world.home / "worktrees/t1"
    pid = world.tmux("display-message", "-p", "-t", record["tmux_pane"], "#{pane_pid}").strip()
    assert written(world.user_home / "seen") == f"{pid} {tree} 0 {brief_of(world)} {world.inbox()} a b"
    expected = {"project": str(world.project), "harness": "agent", "kind": "ship", "mode": "local-only", "yolo": "off"}
    assert record.items() >= expected.items() and record["window"].endswith(":fm-t1")
    text = brief_of(world).read_text()
    assert text.startswith("Fix it.\n") and "\nDelivery contract: mode=local-only\n" in text
    assert str(world.inbox()) in text.partition("\n# Firstmate instruction inbox\n")[2]


def test_the_calling_agents_variables_are_dropped_unless_they_are_given(world):
    command = 'echo "[$CLAUDECODE] [$PI_MODEL]" >~/seen; cat'
    world.spawn("t1", "--command", command, "--env", "PI_MODEL=small", env={"CLAUDECODE": "1", "PI_MODEL": "large"})
    assert written(world.user_home / "seen") == "[] [small]"


@pytest.mark.parametrize("command", ["agent", "agent 2>&1", "true && agent"])
def test_a_program_that_only_an_interactive_path_has(world, command):
    world.program("agent", "echo here >~/seen; exec cat")
    (world.user_home / ".local/bin").mkdir(parents=True)
    (world.bin / "agent").rename(world.user_home / ".local/bin/agent")
    world.spawn("t1", "--command", command)
    assert written(world.user_home / "seen") == "here"


@pytest.mark.parametrize("then", ["retry", "teardown"])
def test_a_failed_launch_publishes_nothing_and_keeps_the_worktree(world, then):
    failure = world.spawn("t1", "--command", "echo no licence; exit 4", "--brief", "Fix it.", status=1)
    assert failure["reason"] == "agent-not-started" and "status 4" in failure["msg"] and "no licence" in failure["msg"]
    assert not (world.home / "state/t1.meta").exists()
    assert "fm-t1" not in world.tmux("list-windows", "-a", check=False)
    assert world.send("t1", "hello", status=1)["reason"] == "not-launched"
    tree = world.home / "worktrees/t1"
    if then == "retry":
        (tree / "kept").touch()
        assert foreseen(world)["actions"] == ["t1: start cat in tmux"]
        assert (tree / "kept").exists() and brief_of(world).read_text().startswith("Fix it.")
    else:
        world.bosun("teardown", "t1")
        assert not tree.exists() and not list((world.home / "state").iterdir())
        assert world.git(world.project, "branch", "--list", "fm/*") == ""


def test_a_script_that_cannot_be_run(world):
    (world.bin / "agent").write_text("#!/no/such/interpreter\n")
    (world.bin / "agent").chmod(0o755)
    assert world.spawn("t1", "--command", "agent", status=1)["reason"] == "agent-not-started"


def test_settings_as_windows_saves_them(world):
    configure(world, b"", name="other")
    (world.home / "config/crew-harness").write_bytes(b"\xef\xbb\xbfshell \r\n\r\n")
    (world.home / "config/backend").write_bytes(b"# ours\r\ntmux")
    file = world.root / "brief.txt"
    file.write_bytes("\ufeffecho é >~/seen\r\n".encode())
    world.bosun("spawn", "t1", "--project", world.project, "--brief-file", file, "--no-watch")
    assert written(world.user_home / "seen") == "é" and alive(world.agent_pid())


def test_a_brief_written_beforehand_gets_the_sections_it_lacks(world):
    write_brief(world, b"\xef\xbb\xbfFix it.\r\n\r\nDelivery contract: mode=direct-PR\r\n")
    foreseen(world)
    text = brief_of(world).read_text()
    assert text.startswith("Fix it.\n") and text.count("Delivery contract") == 1 and str(world.inbox()) in text
    assert world.record()["mode"] == "direct-PR"


def test_a_whole_brief_of_firstmates_is_left_as_it_is(world):
    text = f"""Fix it. Append needs-decision or done to '{world.home}/state/t1.status'.
# Firstmate instruction inbox\nLook in '{world.inbox()}'.
# Definition of done
Delivery contract: mode=no-mistakes\n"""
    write_brief(world, text.encode())
    spawn(world)
    assert brief_of(world).read_text() == text and world.record()["mode"] == "no-mistakes"
    world.bosun("relaunch", "t1", "--no-watch")
    assert foreseen(world, "--brief", text)["warnings"] == []


def test_a_brief_that_is_not_text_stops_it_before_there_is_a_worktree(world):
    write_brief(world, "Fix it.".encode("utf-16"))
    assert foreseen(world, status=1)["reason"] == "not-utf-8"
    assert not (world.home / "worktrees").exists()


def test_a_brief_copied_from_another_task_names_only_its_own_inbox(world):
    spawn(world, "first", "--brief", "Fix it.", "--mode", "direct-PR")
    spawn(world, "t1", "--brief-file", world.home / "data/first/brief.md", "--kind", "scout")
    text = brief_of(world).read_text()
    assert text.startswith("Fix it.\n") and "first.inbox" not in text and "Delivery contract" not in text
    assert str(world.home / "data/t1/report.md") in text and "mode" not in world.record()


def test_a_reused_id_does_not_inherit_the_old_brief(world):
    spawn(world, "t1", "--brief", "The old job.")
    world.bosun("teardown", "t1")
    spawn(world)
    assert "The old job." not in brief_of(world).read_text()
    assert any("The old job." in path.read_text() for path in brief_of(world).parent.iterdir())
