"""Choosing a harness, and the launch lines of the programs that we cannot run. Scripts stand in for those."""

import pytest
from support.world import eventually


def stand_in(world, program):
    """It shows kimi's empty input box, and notes its arguments and each line that it is sent."""
    noted = world.root / "noted"
    world.program(program, f"printf '%s\\n' \"$@\" >{noted}; echo '│ >   │'; exec cat >>{noted}")
    return lambda: noted.read_text() if noted.exists() else ""


@pytest.mark.parametrize(
    ("name", "program", "effort", "flags"),
    [
        ("grok", "grok", ["--effort", "high"], "--always-approve --model m --reasoning-effort high"),
        ("cursor", "cursor-agent", [], "--trust --yolo --model m --workspace {worktree}"),
        ("kimi", "kimi", [], "--auto --model m"),
        ("muse", "muse", ["--effort", "ultra"], "--yolo --model m --reasoning-effort ultra"),
    ],
)
def test_an_untried_program_gets_its_flags_its_brief_and_the_doorbell(world, name, program, effort, flags):
    noted = stand_in(world, program)

    world.spawn("t1", "--harness", name, "--model", "m", *effort, "--bypass-permissions")

    eventually(lambda: "brief.md" in noted())
    assert " ".join(noted().split()).startswith(f"{flags.format(worktree=world.worktree())} Follow your brief.")
    assert world.send("t1", "Hello")["rung"] and eventually(lambda: "instruction waiting" in noted())


@pytest.mark.parametrize(
    "command", ["exec claude", "cd . && env A=1 claude -v", "cd .\nclaude", "cat - | claude", "nice -n 10 claude"]
)
def test_a_known_agent_behind_a_wrapper_keeps_its_dialogs_safe(world, command):
    stand_in(world, "claude")
    assert world.spawn("t1", "--command", command)["harness"] == "claude"
    assert world.send("t1", "hi")["reason"] == "dialog-possible"


def test_any_commands_menu_is_not_answered(world):
    world.spawn("t1", "--command", "echo 'Delete it all?'; echo '> 1. Yes'; read answer")
    eventually(lambda: "Yes" in world.screen())
    assert world.send("t1", "hi")["reason"] == "dialog"


def test_an_unread_screen_is_not_typed_into_while_it_may_show_a_dialog(world):
    noted = stand_in(world, "grok")
    world.spawn("t1", "--harness", "grok")

    assert world.send("t1", "Hello")["reason"] == "dialog-possible"
    assert eventually(noted).startswith("Follow your brief.") and "instruction waiting" not in noted()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--harness", "grok", "--effort", "max"], "unknown-effort"),
        (["--harness", "kimi", "--effort", "low"], "unknown-effort"),
        (["--harness", "grok", "--model=--always-approve"], "invalid-model"),
        (["--harness", "opencode", "--env", "OPENCODE_CONFIG_CONTENT=[1"], "invalid-config"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_anything_is_made(world, arguments, reason):
    stand_in(world, arguments[1])

    assert world.spawn("t1", *arguments, status=2)["reason"] == reason
    assert not (world.home / "worktrees").exists()


def test_the_default_is_the_homes_and_without_one_the_error_lists_what_is_installed(world):
    stand_in(world, "muse")
    spawn = ("spawn", "t1", "--project", world.project, "--no-watch")

    refused = world.bosun(*spawn, status=2)
    (world.home / "config").mkdir(parents=True, exist_ok=True)
    (world.home / "config" / "crew-harness").write_text("muse\n")
    world.bosun(*spawn)

    assert refused["reason"] == "no-harness" and "muse" in refused["msg"] and "kimi" not in refused["msg"]
    assert world.record()["harness"] == "muse"
