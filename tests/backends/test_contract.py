"""What every backend must do, through the command."""

from support.spawning import IDLE, NEW_BRANCH, advance, configure, foreseen, head, kill_agent, spawn, written
from support.world import alive, eventually

_RECORD_KEYS = {
    "tmux": (),
    "zellij": ("zellij_session", "zellij_tab_id", "zellij_pane_id"),
    "herdr": ("herdr_session", "herdr_workspace_id", "herdr_tab_id", "herdr_pane_id"),
    "cmux": ("cmux_workspace_id", "cmux_surface_id"),
    "orca": ("orca_worktree_id", "terminal"),
}
_WINDOW = {
    "zellij": "{zellij_session}:{zellij_pane_id}",
    "herdr": "{herdr_session}:{herdr_pane_id}",
    "cmux": "{cmux_workspace_id}:{cmux_surface_id}",
    "orca": "fm-t1",
}


def test_a_task_from_spawn_to_restore(world, backend):
    tip = advance(world)
    foreseen(world, "--harness", "shell", "--brief", "pwd >~/where")
    tree, record = world.worktree(), world.record()
    assert written(world.user_home / "where") == str(tree) and head(world, tree)[0] == tip
    assert record.get("backend", "tmux") == backend and all(record[key] for key in _RECORD_KEYS[backend])
    assert backend == "tmux" or record["window"] == _WINDOW[backend].format(**record)

    # From here on only the record can say which backend it is.
    world.env["FM_BACKEND"] = "herdr" if backend == "tmux" else "tmux"
    assert not world.spawn()["changed"]
    world.send("t1", "echo draft >notes; echo $((6 * 7)) done", "--wait")
    assert "42 done" in world.bosun("peek", "t1", "--lines", "20")["screen"]
    assert world.bosun("teardown", "t1", status=3)["reason"] == "uncommitted-changes"
    pid = world.agent_pid()
    assert alive(pid)
    world.bosun("teardown", "t1", "--force")
    assert not alive(pid) and not tree.exists() and not list((world.home / "state").iterdir())
    assert world.git(world.project, "branch", "--format=%(refname)") == "refs/heads/main"

    world.bosun("restore", "t1")
    world.bosun("relaunch", "t1", "--no-watch")
    world.send("t1", "mv notes ~", "--wait")
    assert written(world.user_home / "notes") == "draft"
    world.bosun("teardown", "t1")


def test_text_and_keys_reach_only_their_own_agent(world, backend):
    for task in ("fix-two", "fix"):
        world.spawn(task, "--command", f"trap 'echo interrupted >>~/{task}' INT; cat >>~/{task}; cat")
    text = "/do --session x --json 'a' \"b\" $HOME \\n #{pane_id} é;"
    world.send("fix", text)
    assert written(world.user_home / "fix") == text
    for key in ("Escape", "Enter"):
        world.send("fix", "--key", key)
    eventually(lambda: (world.user_home / "fix").read_text() == f"{text}\n\x1b\n")
    world.send("fix", "--key", "C-c")
    eventually(lambda: (world.user_home / "fix").read_text().endswith("interrupted\n"))

    world.bosun("teardown", "fix")
    assert (world.user_home / "fix-two").read_text() == "" and alive(world.agent_pid("fix-two"))
    world.bosun("teardown", "fix-two")


def test_a_dead_agent_is_seen_leaves_no_shell_and_is_relaunched(world, backend):
    tree = spawn(world)
    kill_agent(world)
    assert world.bosun("status", "t1")["agent"] == "dead"
    assert world.send("t1", "--key", "Enter", status=None)["failed"]
    world.send("t1", "/usr/bin/touch ran", status=None)
    assert foreseen(world)["changed"]
    assert alive(world.agent_pid()) and world.worktree() == tree and not (tree / "ran").exists()
    world.bosun("teardown", "t1")


def test_an_agent_that_does_not_start(world, backend):
    assert world.spawn("t1", "--command", "false", status=1)["reason"] == "agent-not-started"
    assert not (world.home / "state/t1.meta").exists()
    world.bosun("teardown", "t1")
    assert len(world.git(world.project, "worktree", "list").splitlines()) == 1


def test_the_projects_command(world, backend):
    configure(world, NEW_BRANCH)
    if backend == "orca":
        assert foreseen(world, status=3)["reason"] == "provider-conflict"
    else:
        assert spawn(world) == world.root / "trees/t1"
        world.bosun("teardown", "t1")


def test_several_at_once(world, backend):
    world.bosun("spawn", *"abc", "--project", world.project, "--no-watch", *IDLE)
    assert len({world.record(task)["window"] for task in "abc"}) == 3
    pids = [world.agent_pid(task) for task in "abc"]
    world.bosun("teardown", *"abc")
    assert not any(map(alive, pids))
