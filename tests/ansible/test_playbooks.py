"""The collection's playbooks and roles, on this machine."""

import os

from support.playbooks import REPOSITORY, play, playbook, role
from support.world import alive, eventually, tree_state

SHELL = {"crew_harness": "shell", "crew_watch": False}


def test_a_task_goes_through_every_playbook_on_awkward_paths(world):
    project, _ = world.new_project('it\'s "$HOME" #1 caf\u00e9')
    world.home = world.root / "my 'crew' $PATH #2 \u00fc"
    task = {"crew_home": world.home, "crew_task": "t1", "env": {"FM_HOME": None}}

    foreseen = playbook(world, "spawn", "--check", "--diff", crew_project=project, **SHELL, **task)
    assert not world.home.exists()
    assert "t1: acquire a worktree" in foreseen.output and "t1: start shell in tmux" in foreseen.output

    spawned = playbook(world, "spawn", crew_project=project, **SHELL, **task)
    worktree, agent = world.worktree(), world.agent_pid()
    assert spawned.summary == foreseen.summary == [f"t1: started shell in {worktree}"]

    steered = playbook(world, "steer", crew_message="echo 1 >work", crew_message_id="m", crew_wait=30, **task)
    assert steered.summary == ["t1: sent 001.msg, rung, acknowledged"]
    assert playbook(world, "status", **task).summary[0] == "t1: idle | 1 uncommitted"
    assert not playbook(world, "supervise", **task).changed

    refused = playbook(world, "teardown", status=2, **task)
    assert refused.summary == ["t1: refused (uncommitted-changes)"] and alive(agent)
    assert "There are uncommitted changes: work." in refused.output
    assert playbook(world, "teardown", "-e", "crew_force=true", **task).changed
    assert not worktree.exists() and not alive(agent)

    assert playbook(world, "restore", **task).changed
    assert (worktree / "work").read_text() == "1\n"


def test_every_role_predicts_its_changes_and_makes_them_once(world):
    steps = [
        ("spawn", {"crew_project": world.project, "crew_command": "sleep 600"}),
        ("steer", {"crew_message": "hello", "crew_message_id": "m"}),
        ("teardown", {}),
        ("restore", {}),
        ("secondmate", {"crew_task": "mate", "crew_secondmate_home": "~/mate", "crew_command": "sleep 600"}),
    ]
    rounds = [(name, variables, check) for name, variables in steps for check in (True, False, False)]
    tasks = [role(name, {"check_mode": check}, **{"crew_task": "t1", **given}) for name, given, check in rounds]
    results = play(world, tasks, crew_watch=False).results()
    # The summary ends each role, so the result before it has all that the role did.
    done = [results[index - 1]["tasks"][0]["actions"] for index, result in enumerate(results) if is_summary(result)]

    assert len(done) == len(rounds)
    for check, real, again in zip(done[::3], done[1::3], done[2::3], strict=True):
        assert [action.split()[0] for action in check] == [action.split()[0] for action in real] != []
        assert again == []


def is_summary(result):
    return isinstance(result.get("msg"), list)


def test_one_failure_stops_no_other_task_and_fails_the_run(world):
    (world.root / "brief.md").write_text("touch briefed\n")
    tasks = [
        {"id": "good", "brief_file": "brief.md"},
        {"id": "no-agent", "command": "no-such-agent"},
        {"id": "no-project", "project": "/nowhere"},
    ]
    run = playbook(world, "spawn", status=2, crew_tasks=tasks, crew_project="app", crew_brief="true", **SHELL)
    assert [line.partition(" in ")[0] for line in run.summary] == [
        "good: started shell",
        "no-agent: failed (program-missing)",
        "no-project: failed (not-a-repository)",
    ]
    eventually((world.worktree("good") / "briefed").exists)
    assert os.listdir(world.home / "worktrees") == ["good"]

    steer = {"crew_message": "true", "crew_message_id": "m", "crew_watch": False}
    run = playbook(world, "steer", status=2, crew_tasks=["no-agent", "good"], **steer)
    assert run.summary == ["no-agent: failed (unknown-task)", "good: sent 001.msg, rung"]


def test_crew_task_picks_one_task_of_a_declared_crew(world):
    declared = {"crew_tasks": [{"id": "a", "command": "cat"}, {"id": "b", "command": "sleep 600"}]}
    world.spawn("a")
    tasks = [role("spawn", crew_task="b"), role("teardown", crew_task="a")]
    play(world, tasks, crew_project=world.project, crew_watch=False, **declared)
    assert world.record("b")["harness"] == "sleep" and not (world.home / "state/a.meta").exists()


def test_no_default_overrides_the_mode_that_a_brief_states(world):
    stated = {"id": "stated", "brief": "Delivery contract: mode=direct-PR\n"}
    playbook(world, "spawn", crew_tasks=[stated, "plain"], crew_project="app", crew_command="cat", crew_watch=False)
    assert (world.record("stated")["mode"], world.record("plain")["mode"]) == ("direct-PR", "local-only")


def test_bad_input_is_one_sentence_and_creates_nothing(world):
    spawn = {"crew_task": "t1", "crew_project": world.project, "crew_harness": "shell"}
    cases = {
        "no-task": {"crew_task": None},
        "invalid-id": {"crew_task": 7},
        "invalid-arguments": {"crew_harness": "nobody"},
        "not-text": {"crew_harness": None, "crew_command": True},
        "unreadable-file": {"crew_brief_file": "missing.md"},
        "file-too-large": {"crew_brief_file": "/dev/zero"},
        "not-a-repository": {"crew_project": world.temp},
        "no-home": {"crew_home": None},
    }
    tasks = [
        {
            "block": [role("spawn", **{"crew_home": world.home, **spawn, **variables})],
            "rescue": [{"name": "why", "ansible.builtin.debug": {"msg": "{{ ansible_failed_result.reason }}"}}],
        }
        for variables in cases.values()
    ]
    before = tree_state(world.project)
    run = play(world, tasks, env={"FM_HOME": None})
    assert [result["msg"] for result in run.results("why")] == list(cases)
    assert not world.home.exists() and tree_state(world.project) == before


def test_the_steer_role_types_only_keys_commands_and_what_goes_to_an_endpoint(world):
    world.program("claude", "exec sleep 600")
    world.spawn("t1", "--command", "claude")
    world.spawn("t2", "--command", "sleep 600")
    (world.root / "steer.yml").write_text("/compact")
    tasks = [
        role("steer", crew_task="t1", crew_message="/etc/hosts is wrong", crew_message_id="path"),
        role("steer", crew_task="t1", crew_message_file="steer.yml", crew_message_id="file"),
        role("steer", crew_task="t2", crew_key="Enter"),
        role("steer", crew_endpoint=world.record("t2")["window"], crew_message="plain words"),
        {"block": [role("steer", crew_task="t1", crew_message="/unnamed")], "ignore_errors": True},
        role("steer", crew_task="t1", crew_message="/compact", crew_message_id="command"),
    ]
    run = play(world, tasks, crew_watch=False)

    said = [result["msg"][0].split(": ")[1].partition(",")[0] for result in run.results("debug")]
    assert said == ["sent 001.msg", "sent 002.msg", "pressed Enter", "typed", "typed"]
    assert (world.inbox() / "002.msg").read_text().endswith("--\n/compact")
    assert "plain words" in world.screen("t2")
    assert "/compact" in world.screen("t1") and "/unnamed" not in world.screen("t1")


def test_the_example_inventory_spawns_its_crew(world):
    (world.user_home / "src").mkdir()
    (world.user_home / "src/app").symlink_to(world.project)
    for agent in ("claude", "codex"):
        world.program(agent, "exit 1")
    inventory = ("-i", REPOSITORY / "examples/inventory.yml", "--limit", "localhost")
    run = playbook(world, "spawn", *inventory, "--check", crew_hosts="crew")
    assert [line.split()[:3] for line in run.summary] == [
        ["fix-login:", "started", "claude"],
        ["slow-tests:", "started", "codex"],
    ]
