"""What a launch takes over from an earlier one, and from its caller."""

from support.world import BOSUN, eventually


def test_an_agents_home_is_its_own_and_not_its_callers(world):
    world.spawn("t1", "--home", "other", "--brief", "echo $FM_HOME > part; mv part seen")
    seen = world.root / "other" / "worktrees" / "t1" / "seen"
    assert eventually(lambda: seen.exists() and seen.read_text()) == f"{world.root}/other\n"


def test_a_brief_and_a_report_stay_the_earlier_tasks_after_a_purge(world):
    world.spawn("t1", "--kind", "scout", "--brief", "echo found > $(dirname $FM_TASK_BRIEF)/report.md")
    world.send("t1", "true", "--wait")
    world.bosun("teardown", "t1")
    assert world.bosun("purge", "t1", status=3, env={"NO_MISTAKES_GATE": ""})["reason"] == "gate"
    assert "Did you mean t1?" in world.bosun("restore", "t11", status=1)["msg"]
    world.bosun("purge", "t1")
    world.spawn("t1", "--kind", "scout")
    world.send("t1", "true", "--wait")
    assert world.bosun("teardown", "t1", status=3)["reason"] == "no-report"


def test_the_kind_and_mode_outlive_a_first_launch_that_failed(world):
    for task, option, value in (("a", "kind", "scout"), ("b", "mode", "direct-PR")):
        world.spawn(task, f"--{option}", value, "--command", "false", status=1)
        world.bosun("relaunch", task, "--harness", "shell", "--no-watch")
        assert world.record(task)[option] == value
    assert "another mode" in world.spawn("b", "--mode", "local-only")["warnings"][0]


def test_a_command_that_has_done_its_job_at_once_is_not_run_again(world):
    first = world.spawn("t1", "--command", "true")
    assert "already ended" in first["warnings"][0] and not world.spawn("t1", "--command", "true")["changed"]


def test_the_shell_agent_runs_a_new_brief_and_not_an_old_one_again(world):
    for word in ("one", "one", "two"):
        world.spawn("t1", "--brief", f"echo {word} >> log")
        world.send("t1", "true", "--wait")
        world.tmux("kill-server")
        eventually(lambda: world.bosun("status", "t1")["agent"] == "dead")
    assert (world.worktree() / "log").read_text().split() == ["one", "two"]


def test_the_rest_of_a_teardowns_pipeline_is_no_bystander(world):
    world.spawn()
    assert "torn down" in world.sh(f"{BOSUN} teardown t1 | cat | cat", cwd=world.worktree())
