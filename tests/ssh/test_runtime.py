"""The copy of the core that a host keeps."""

import json
import shutil

from support.playbooks import REPOSITORY, module, play, playbook, role
from support.programs import need
from support.world import alive, eventually, tree_state


def on(remote):
    return ("-i", remote.inventory, "-e", "ansible_pipelining=true")


def copies(remote):
    return {path.name for path in remote.runtimes.iterdir()} - {"current"}


def test_check_mode_on_a_host_never_visited_predicts_and_leaves_nothing(world, remote):
    assert remote.run(remote.python, "-c", "import git", check=False).returncode == 1
    roots = (remote.home, remote.user_home, remote.temp, remote.project)
    before = tree_state(*roots)
    spawn = {"crew_task": "t1", "crew_project": remote.project, "crew_harness": "shell"}
    run = playbook(world, "spawn", "--check", *on(remote), crew_hosts="far", **spawn)
    assert run.summary == [f"t1: started shell in {remote.home}/worktrees/t1"]
    assert tree_state(*roots) == before


def test_a_module_by_itself_ships_a_runtime_that_works_on_python_39(world, remote):
    need("python3.9", "scripts/install-python39")
    # Without pipelining, and with an agent that only an interactive shell would have on its PATH.
    (remote.user_home / ".local/bin").mkdir(parents=True)
    (remote.user_home / ".local/bin/my-agent").symlink_to(shutil.which("cat"))
    tasks = [
        module("worktree_acquire", task="t1", project=remote.project),
        module("agent_launch", task="t1", command="my-agent", watch=False),
    ]
    play(world, tasks, "-i", remote.inventory, hosts="far", ansible_ssh_use_tty=False)
    remote.unplug()
    assert alive(remote.agent_pid())

    current = remote.runtimes / "current"
    bosun = (remote.python, current / "_bosun.py")
    assert "Python 3.9." in json.loads(remote.run(*bosun, "doctor", "--json").stdout)["checks"][0]["found"]
    assert "fm/t1" in remote.run(*bosun, "status").stdout
    everything = """import _core, pkgutil, importlib, git, websocket, rich.live, rich.progress, rich.status
for found in pkgutil.walk_packages(_core.__path__, "_core."): importlib.import_module(found.name)"""
    remote.run(remote.python, "-c", everything, cwd=current)


def test_a_changed_collection_replaces_the_runtime_under_running_agents(world, remote):
    task = {"crew_task": "t1", "hosts": "far"}
    play(world, [role("spawn", crew_project=remote.project, crew_harness="shell")], *on(remote), **task)
    (old,) = copies(remote)
    stamp = (remote.runtimes / old / "SHIPPED").stat()

    changed = world.root / "changed/ansible_collections/bosun/crew"
    for folder in ("meta", "plugins", "roles"):
        shutil.copytree(REPOSITORY / folder, changed / folder)
    (changed / "plugins/module_utils/_core/added.py").touch()
    upgraded = {"env": {"ANSIBLE_COLLECTIONS_PATH": str(world.root / "changed")}, **task}

    steer = role("steer", crew_message="touch steered", crew_message_id="m", crew_wait=30)
    play(world, [steer], *on(remote), **upgraded)
    assert (remote.worktree() / "steered").exists()
    (new,) = copies(remote) - {old}
    assert (remote.runtimes / "current").resolve().name == new
    assert (remote.runtimes / old / "SHIPPED").stat().st_ino == stamp.st_ino, "the shell agent still runs from it"

    # Once the agent has restarted and the watcher has moved, nothing holds the old copy.
    watcher = int(next(remote.home.glob("state/.*watch*")).read_text())
    play(world, [module("agent_launch", task="t1", state="restarted")], *on(remote), **upgraded)
    eventually(lambda: play(world, [module("crew_info")], *on(remote), **upgraded) and copies(remote) == {new})
    assert alive(watcher)
