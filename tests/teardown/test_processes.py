"""Which processes a teardown ends, and which it leaves."""

import json
import os
import signal
import subprocess

import pytest
from ansible_collections.bosun.crew.plugins.module_utils._core.host import processes, reaper
from support.programs import need
from support.world import BOSUN, alive, eventually
from teardown.crew import items, reasons


@pytest.fixture(params=["native", "ps"])
def either_table(request, monkeypatch):
    """The second is how macOS reads its processes."""
    if request.param == "ps":
        need("lsof", "apt install lsof")
        monkeypatch.setattr(processes, "table", processes.PsTable())


def start_agent(world, script, task="t1"):
    """Run a script as the agent until it says `ready`. `note NAME` writes down the last background pid."""
    words = f"note() {{ echo $! >{world.root}/$1.pid; }}; ready() {{ touch {world.root}/{task}.ready; }}"
    (world.root / f"{task}.sh").write_text(f"{words}\n{script}\n")
    world.spawn(task, "--command", f"exec sh {world.root}/{task}.sh")
    eventually((world.root / f"{task}.ready").exists)


def noted(world, name):
    return int(eventually(lambda: (path := world.root / f"{name}.pid").exists() and path.read_text().strip()))


def test_all_of_the_tasks_processes_end_and_no_others(world, crew, either_table, monkeypatch):
    monkeypatch.setattr(reaper, "_SECONDS_TO_EXIT", 0.5)
    script = """sleep 600 & note child
        env -i TEST_WORLD=$TEST_WORLD sleep 600 & note unmarked
        (cd /; python -c 'import os; os.setsid(); os.execvp("sleep", ["sleep", "600"])' & note daemon)
        (trap '' TERM HUP; exec sleep 600) & note stubborn
        sleep 600 & note paused; kill -STOP $!
        echo $BOSUN_TASK >$TEST_WORLD/marker; ready; wait"""
    start_agent(world, script)
    start_agent(world, "ready; exec sleep 600", "t2")
    own = [world.agent_pid(), *(noted(world, name) for name in ("child", "unmarked", "daemon", "stubborn", "paused"))]
    marker = f"BOSUN_TASK={(world.root / 'marker').read_text().strip()}"
    searching = world.start("sh", "-c", "sleep 600; :", marker)
    assert set(own) <= set(crew.teardown()["stopped"])
    assert not any(map(alive, own))
    assert alive(searching.pid) and alive(world.agent_pid("t2"))


def test_a_bystander_is_a_refusal_and_force_leaves_it_running(world, crew, either_table):
    tree = crew.acquire()
    (tree / "é \\ x").mkdir()
    (tree.parent / "t1-two").mkdir()
    editor, neighbour = (world.start("sleep", "600", cwd=place) for place in (tree / "é \\ x", tree.parent / "t1-two"))
    assert items(crew.refused(), "foreign-process") == [f"{editor.pid} (sleep)"]
    assert crew.teardown(force=True)["overridden"] == ["foreign-process"]
    assert alive(editor.pid) and alive(neighbour.pid)


@pytest.mark.parametrize("lsof", ["exit 1", "echo broken >&2; exit 2"])
def test_processes_that_cannot_be_listed_are_a_refusal(world, crew, monkeypatch, lsof):
    crew.acquire()
    monkeypatch.setattr(processes, "table", processes.PsTable())
    world.program("lsof", lsof)
    assert reasons(crew.refused()) == ["unverified"]
    assert crew.teardown(force=True)["overridden"] == ["unverified"]


def test_what_a_bystander_goes_on_writing_is_not_lost(world, crew):
    tree = crew.acquire()
    writer = world.start("sh", "-c", "exec cat >>log", cwd=tree, stdin=subprocess.PIPE)
    eventually((tree / "log").exists)
    crew.teardown(force=True)
    os.write(writer.stdin.fileno(), b"late\n")
    eventually(lambda: [path for path in world.home.rglob("log") if path.read_text()])
    crew.restore()
    assert (tree / "log").read_text() == "late\n"


def test_a_refusal_leaves_the_agent_running(world, crew):
    start_agent(world, "touch notes; ready; exec sleep 600")
    assert reasons(crew.refused()) == ["uncommitted-changes"]
    assert alive(world.agent_pid())


LAST_WORDS = "trap 'echo last >last; git add last; git commit -qm Last; exit' TERM; ready; sleep 600 & wait"


def test_an_agent_that_commits_as_it_dies_is_refused_and_can_be_relaunched(world, crew):
    start_agent(world, LAST_WORDS)
    assert reasons(crew.try_teardown()) == ["unlanded-commits"]
    assert world.git(world.worktree(), "log", "-1", "--format=%s") == "Last"
    world.bosun("relaunch", "t1", "--no-watch")
    assert alive(world.agent_pid())


def test_force_salvages_what_an_agent_commits_as_it_dies(world, crew):
    start_agent(world, LAST_WORDS)
    crew.teardown(force=True)
    crew.collect_garbage()
    crew.restore()
    assert (world.worktree() / "last").read_text() == "last\n"


def test_a_tmux_server_that_the_agent_started_is_spared_with_its_panes(world, crew, either_table):
    start_agent(world, "cd /; TMUX= tmux -L own new-session -d 'sleep 600'; ready; exec sleep 600")
    pids = world.tmux("-L", "own", "list-panes", "-a", "-F", "#{pid} #{pane_pid}").split()
    crew.teardown()
    assert [alive(int(pid)) for pid in pids] == [True, True]


def test_an_agent_on_a_tmux_server_that_carries_its_marker_is_still_stopped(world, crew):
    start_agent(world, "echo $BOSUN_TASK >$TEST_WORLD/marker; ready; exec sleep 600")
    server = int(world.tmux("display-message", "-p", "#{pid}"))
    world.tmux("kill-server")
    eventually(lambda: not alive(server))
    marker = {"BOSUN_TASK": (world.root / "marker").read_text().strip()}
    person = world.run("tmux", "new-session", "-dP", "-F", "#{pane_pid}", "sleep 600", env=marker).stdout
    world.bosun("relaunch", "t1", "--no-watch")
    agent = world.agent_pid()
    assert agent in crew.teardown()["stopped"]
    assert alive(int(person))


def test_a_watcher_that_the_agent_started_is_spared(world, crew):
    start_agent(world, "ready; exec sleep 600", "t2")
    start_agent(world, "cd /; nohup bosun watch >/dev/null 2>&1 & note watcher; ready; exec sleep 600")
    claim = world.home / "state/.bosun-watch"
    eventually(lambda: claim.exists() and claim.read_text())
    assert noted(world, "watcher") not in crew.teardown()["stopped"]
    assert alive(noted(world, "watcher"))


def test_a_reused_pid_is_not_signalled(world, crew):
    start_agent(world, "ready; exec sleep 600")
    agent, stranger = world.agent_pid(), world.start("sleep", "600")
    os.kill(agent, signal.SIGKILL)
    record = world.home / "state/t1.meta"
    record.write_text(record.read_text().replace(f"bosun_process={agent} ", f"bosun_process={stranger.pid} "))
    crew.teardown()
    assert alive(stranger.pid)


def test_the_caller_and_its_shell_may_be_in_the_tree(world, crew):
    tree = crew.acquire()
    assert json.loads(world.sh(f"{BOSUN} teardown t1 --json; :", tree))["landed"] == "no-commits"
    assert not tree.exists()


def test_an_agent_can_end_its_own_task_along_with_others(world, crew):
    for task in ("t2", "t3"):
        crew.acquire(task)
    start_agent(world, "ready; read go; bosun teardown t2 t1 t3 --json >$TEST_WORLD/result")
    world.tmux("send-keys", "-t", world.record()["tmux_pane"], "Enter")
    result = eventually(lambda: (path := world.root / "result").exists() and path.read_text())
    assert not json.loads(result)["failed"], result
    assert os.listdir(world.home / "worktrees") == []
