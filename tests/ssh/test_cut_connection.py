"""The link drops in the middle of an operation, and running it again finishes it."""

import shlex
import shutil

import pytest
from support.playbooks import playbook
from support.world import alive

UNREACHABLE = 4


def cut_at(remote, program, word):
    """The next time that the module runs this program with this word, its ssh session dies, and so does it."""
    armed = remote.root / "armed"
    armed.touch()
    remote.program(
        program,
        f"""case " $* " in *" {word} "*)
            if rm {armed} 2>/dev/null; then {shutil.which(program)} "$@"; kill -9 "$SSHD_SESSION" "$PPID"; exit 1; fi
        esac
        exec {shutil.which(program)} "$@" """,
    )


@pytest.mark.parametrize(("program", "word"), [("git", "worktree add"), ("tmux", "new-session")])
def test_during_a_spawn(world, remote, program, word):
    spawn = {"crew_task": "t1", "crew_project": remote.project, "crew_command": "sleep 600", "crew_watch": False}
    cut_at(remote, program, word)
    playbook(world, "spawn", "-i", remote.inventory, status=UNREACHABLE, crew_hosts="far", **spawn)
    assert not (remote.home / "state/t1.meta").exists()

    playbook(world, "spawn", "-i", remote.inventory, crew_hosts="far", **spawn)
    assert alive(remote.agent_pid())
    assert remote.tmux("list-panes", "-a", "-F", "#{pane_id}").split() == [remote.record()["tmux_pane"]]
    assert len(remote.git(remote.project, "worktree", "list").splitlines()) == 2


def test_after_a_steer_was_written(world, remote):
    remote.spawn("t1")
    cut_at(remote, "tmux", "capture-pane")
    lost = world.send("t1", "echo once >>steered", "-i", remote.inventory, "--host", "far", "--wait", status=1)
    assert lost["reason"] == "unreachable" and (remote.inbox() / "001.msg").exists()

    world.run(*shlex.split(lost["retry"]))
    assert (remote.worktree() / "steered").read_text() == "once\n"
    assert [path.name for path in remote.inbox().rglob("*.msg")] == ["001.msg"]


def test_during_a_teardown(world, remote):
    remote.spawn("t1")
    worktree, agent = remote.worktree(), remote.agent_pid()
    (worktree / "draft").write_text("unsaved")
    teardown = {"crew_hosts": "far", "crew_task": "t1", "crew_force": True}
    cut_at(remote, "git", "worktree remove")
    playbook(world, "teardown", "-i", remote.inventory, status=UNREACHABLE, **teardown)

    playbook(world, "teardown", "-i", remote.inventory, **teardown)
    assert not worktree.exists() and not alive(agent) and remote.bosun("status")["tasks"] == []
    remote.bosun("restore", "t1")
    assert (worktree / "draft").read_text() == "unsaved"
