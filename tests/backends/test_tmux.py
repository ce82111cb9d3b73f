"""The ways in which tmux misleads."""

from support.spawning import spawn, written
from support.world import alive


def test_input_arrives_in_copy_mode_and_only_in_the_agents_pane(world):
    world.spawn("t1", "--command", "cat >~/agent")
    pane = world.record()["tmux_pane"]
    sibling = world.tmux("split-window", "-t", pane, "-c", "/", "-P", "-F", "#{pane_id}", "cat >~/sibling").strip()
    world.tmux("set-option", "-w", "-t", pane, "synchronize-panes", "on", ";", "copy-mode", "-t", pane)
    world.send("t1", "/help")
    assert written(world.user_home / "agent") == "/help"
    world.bosun("teardown", "t1")
    world.tmux("send-keys", "-t", sibling, "mine", "Enter")
    assert written(world.user_home / "sibling") == "mine"


def test_a_pane_id_that_a_new_server_reuses_is_left_alone(world):
    spawn(world)
    world.tmux("kill-server")
    world.spawn("t2", "--command", "cat >~/typed")
    assert world.record()["tmux_pane"] == world.record("t2")["tmux_pane"]
    assert world.send("t1", "--key", "Enter", status=None)["failed"]
    world.bosun("teardown", "t1")
    assert alive(world.agent_pid("t2")) and (world.user_home / "typed").read_text() == ""


def test_the_server_belongs_to_no_task_and_each_home_has_a_session(world):
    spawn(world, "t1", "--env", "TOKEN=hunter2", env={"BOSUN_TASK": "the-callers"})
    spawn(world, "t2", env={"FM_HOME": str(world.root / "other" / "home"), "TMUX": f"{world.root}/absent,1,0"})
    environment = world.tmux("show-environment", "-g")
    assert "BOSUN_TASK" not in environment and "hunter2" not in environment
    assert len(world.tmux("list-sessions").splitlines()) == 2


def test_a_command_that_has_already_succeeded_has_started(world):
    result = world.bosun("spawn", *"abcdefgh", "--project", world.project, "--no-watch", "--command", "true")
    assert result["warnings"] == [f"{task}: the command has already ended, with status 0" for task in "abcdefgh"]
