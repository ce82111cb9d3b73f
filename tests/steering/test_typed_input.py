from support.steering import DOORBELL, spawn_deaf, typed, waiting
from support.world import eventually


def test_only_a_harnesss_own_command_is_typed(world):
    spawn_deaf(world)
    for _ in range(2):
        assert world.send("t1", "/compact keep; the #{plan};", "--message-id", "m")["warnings"]
    assert typed(world) == ["/compact keep; the #{plan};"] * 2
    (world.root / "file").write_text("/compact")
    steers = (["/etc/hosts is wrong"], ["/tmp is full"], ["$skill"], ["/two\nlines"], ["--file", "file"])
    for arguments in steers:
        world.send("t1", *arguments)
    assert len(waiting(world.inbox())) == len(steers)
    assert all(line.startswith(DOORBELL) for line in typed(world)[2:])


def test_a_key_is_pressed(world):
    world.spawn("t1", "--brief", "touch started; sleep 600")
    eventually((world.worktree() / "started").exists)
    assert world.send("t1", "--key", "C-c", "--check")["changed"]
    assert world.bosun("status")["tasks"][0]["agent"] == "working"
    world.send("t1", "--key", "C-c")
    eventually(lambda: "shell agent>" in world.screen())
    assert world.send("t1", "--key", "F1", status=2)["reason"] == "usage"


def test_an_endpoint_is_typed_into_by_its_exact_name(world):
    world.tmux("new-session", "-d", "-s", "mine", "-n", "fix-two", f"cat > {world.root}/got")
    assert world.send("mine:fix", "wrong", status=1)["reason"] == "unknown-endpoint"
    assert world.send("mine:fix-two", "plain text")["typed"]
    assert eventually((world.root / "got").read_text) == "plain text\n"


def test_typing_fails_rather_than_spoil_a_draft_or_reach_a_dead_agent(world):
    world.spawn()
    eventually(lambda: "shell agent>" in world.screen())
    world.tmux("send-keys", "-t", world.record()["tmux_pane"], "draft")
    eventually(lambda: "draft" in world.screen())
    window = world.record()["window"]
    assert world.send(window, "/clear", status=3)["reason"] == "draft"
    world.tmux("kill-server")
    assert world.send(window, "/clear", status=1)["reason"].startswith("agent-")


def test_the_shell_agent_has_no_commands_of_its_own(world):
    world.spawn()
    assert world.send("t1", "/health returns 500", "--wait")["acknowledged"]
