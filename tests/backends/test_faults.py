"""Programs that are missing, old or confused, and terminals that are not what they were."""

import pytest
from support.spawning import IDLE, foreseen, spawn
from support.standins import installed
from support.world import alive, eventually, tree_state


def test_a_program_that_will_not_do_creates_nothing(world, standin):
    before = tree_state(world.project, world.user_home)
    standin.outdated = True
    assert world.spawn(status=1)["reason"] == "program-too-old"
    standin.outdated = False
    for reply in ("", "Welcome!\n", {"unexpected": []}):
        standin.overrides = {"": (0, reply, "")}
        assert world.spawn(status=1)["reason"] == "unknown-reply"
    standin.executable.unlink()
    assert world.spawn(status=1)["reason"] == "program-missing"
    assert not world.home.exists() and not standin.terminals and tree_state(world.project, world.user_home) == before


def test_no_answer_is_not_death(world, standin):
    tree = spawn(world)
    for reply in ((0, "", ""), (1, "", "connection refused\n")):
        standin.overrides = {"": reply}
        assert world.bosun("status", "t1")["agent"] == "unknown"
        assert world.spawn("t1", *IDLE, status=3)["reason"] == "agent-unverified"
        assert world.bosun("teardown", "t1", status=None)["failed"]
    world.send("t1", "still delivered")
    assert (world.inbox() / "001.msg").exists() and alive(world.agent_pid()) and tree.is_dir()


def test_after_a_restart_a_reused_address_is_left_alone(world, standin):
    spawn(world)
    standin.restart()
    world.spawn("t2", "--command", "cat >~/typed")
    assert world.bosun("status", "t1")["agent"] == "dead"
    assert world.send("t1", "--key", "Enter", status=None)["failed"]
    assert world.spawn("t1", *IDLE)["changed"]
    world.bosun("teardown", "t1")
    assert alive(world.agent_pid("t2")) and (world.user_home / "typed").read_text() == ""


def test_the_agents_pane_is_closed_and_not_one_that_a_person_split_off(world, standin):
    spawn(world)
    count = len(standin.terminals)
    world.bosun("relaunch", "t1", "--no-watch")
    assert len(standin.terminals) == count
    agent = standin.terminals[-1]
    persons = standin.split(agent)
    if standin.program.startswith("orca"):
        persons.type(f"cd {world.worktree()}; pwd\r")
        eventually(lambda: any(line.endswith(str(world.worktree())) for line in persons.lines()))
        assert world.bosun("teardown", "t1", "--force", status=3)["reason"] == "foreign-process"
    else:
        world.bosun("teardown", "t1")
        assert agent not in standin.terminals
    assert persons.running


@pytest.mark.parametrize(("name", "listing"), [("zellij", "list-panes"), ("herdr", "pane list")])
def test_a_session_that_another_spawn_starts_between_two_questions(world, name, listing):
    with installed(world, name) as standin:
        spawn(world, "first", "--backend", name)
        answering = standin.executable.rename(world.bin / "answering")
        once = f'case "$*" in *"{listing}"*) mkdir ~/asked 2>/dev/null && exit 1; esac'
        world.program(name, f'{once}; exec {answering} "$@"')
        assert spawn(world, "t1", "--backend", name).is_dir() and (world.user_home / "asked").exists()


def test_a_record_of_firstmates_is_known_by_its_address_and_title(world, standin):
    world.spawn("t1", "--command", "cat >~/typed")
    theirs = {key: value for key, value in world.record().items() if not key.startswith("bosun_")}
    (world.home / "state/t1.meta").write_text("".join(f"{key}={value}\n" for key, value in theirs.items()))
    assert not world.spawn()["changed"]
    world.send("t1", "hello")
    eventually(lambda: "Firstmate instruction waiting" in (world.user_home / "typed").read_text())


def test_the_option_beats_the_environment_which_beats_the_home(world):
    (world.home / "config").mkdir(parents=True)
    (world.home / "config/backend").write_bytes(b"\xef\xbb\xbfcmux\r\n")
    with installed(world, "cmux"), installed(world, "herdr"):
        spawn(world, "a")
        spawn(world, "b", env={"FM_BACKEND": "herdr"})
        spawn(world, "c", "--backend", "tmux", env={"FM_BACKEND": "herdr"})
    assert [world.record(task).get("backend") for task in "abc"] == ["cmux", "herdr", None]
    assert foreseen(world, env={"FM_BACKEND": "screen"}, status=2)["reason"] == "unknown-backend"


@pytest.mark.parametrize(("first", "then"), [("orca", "tmux"), ("tmux", "orca")])
def test_orca_is_both_backend_and_provider_or_neither(world, first, then):
    with installed(world, "orca"):
        world.spawn("t1", "--backend", first, "--command", "false", status=1)
        assert foreseen(world, "--backend", then, status=2)["reason"] == "provider-conflict"
        foreseen(world)
        assert world.record().get("backend", "tmux") == first
        world.bosun("teardown", "t1")


@pytest.mark.parametrize("name", ["cmux", "orca"])
def test_a_desktop_app_that_is_not_running(world, name):
    starting = {"ok": True, "result": {"runtime": {"reachable": False, "state": "not_running"}}}
    with installed(world, name) as standin:
        standin.overrides = {"rpc": (1, "", "Error: Socket not found\n"), "status": (0, starting, "")}
        assert foreseen(world, "--backend", name, status=1)["reason"] == "terminal-not-ready"
    assert not world.home.exists()
