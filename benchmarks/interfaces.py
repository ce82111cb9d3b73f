"""Spawn, send and teardown on a small project, through the command, a local playbook and ssh."""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from measuring import table, verdict
from repositories import fill
from support.playbooks import ansible_environment
from support.sshd import Remote
from support.world import BOSUN, World, eventually

VERBS = ("spawn", "send", "teardown")
PLAYBOOK = Path(BOSUN).with_name("ansible-playbook")
STEER = 'touch "$HOME/heard-$PPID"'


def heard(target):
    return len(list(target.user_home.glob("heard-*")))


def cycle(timings, label, world, target, commands, homes, count):
    """Time one spawn, send and teardown of `count` tasks in all, and see that each did its work."""

    def trees():
        return [tree for home in homes for tree in home.glob("worktrees/t*")]

    before = heard(target)
    timings.run(label and f"{label} spawn", world, *commands["spawn"])
    assert len(trees()) == count and all((tree / ".git").exists() for tree in trees())
    eventually(lambda: sum(len(list(home.glob("state/t*.inbox/.briefed"))) for home in homes) == count)
    timings.run(label and f"{label} send", world, *commands["send"])
    eventually(lambda: heard(target) == before + count and not any(any(h.glob("state/*.inbox/*.msg")) for h in homes))
    timings.run(label and f"{label} teardown", world, *commands["teardown"])
    assert trees() == [] and not any(any(home.glob("state/t*")) for home in homes)


def repeat(timings, label, repeats, world, target, commands, homes=None, count=1):
    for turn in range(repeats + 1):
        cycle(timings, label if turn else None, world, target, commands, homes or [target.home], count)


def through_command(project, *flags):
    return {
        "spawn": (BOSUN, "spawn", "t0", "--project", project, "--harness", "shell", *flags),
        "send": (BOSUN, "send", "t0", STEER, *flags),
        "teardown": (BOSUN, "teardown", "t0", *flags),
    }


def through_playbooks(project, tasks, *flags):
    variables = {
        "crew_tasks": [f"t{number}" for number in range(tasks)],
        "crew_harness": "shell",
        "crew_message": STEER,
        "crew_message_id": "m",
        **({"crew_project": str(project)} if project else {}),
    }
    names = dict(zip(VERBS, ("spawn", "steer", "teardown"), strict=True))
    return {verb: (PLAYBOOK, f"bosun.crew.{names[verb]}", "-e", json.dumps(variables), *flags) for verb in VERBS}


def small_world():
    """A task stays in it throughout, so that tmux and the watcher are running, as they are in a day's work."""
    world = World()
    fill(world)
    world.env.update(ansible_environment(world))
    world.spawn("anchor", watch=True)
    return world


def time_firstmate(timings, checkout, repeats):
    namespace = ("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc")
    argv = [*namespace, sys.executable, Path(__file__).with_name("firstmate.py"), checkout, str(repeats)]
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": os.pathsep.join(sys.path)}
    samples = json.loads(subprocess.run(argv, env=environment, stdout=subprocess.PIPE, check=True).stdout)
    timings.seconds.update({f"firstmate {verb}": samples[verb] for verb in VERBS})


def measure(timings, options):
    repeats, ways = options.repeats, []
    if options.firstmate:
        time_firstmate(timings, options.firstmate, repeats)
        ways.append("firstmate")
    with closing(small_world()) as world, closing(Remote(world)) as remote:
        fill(remote)
        remote.spawn("anchor", watch=True, env={"PATH": world.env["PATH"]})
        over_ssh = ("-i", remote.inventory, "-e", "crew_hosts=far")
        cases = {
            "`bosun`": (world, through_command(world.project), 1),
            "playbook": (world, through_playbooks(world.project, 1), 1),
            "playbook, ten tasks": (world, through_playbooks(world.project, 10), 10),
            "`bosun --host`": (remote, through_command(remote.project, "--host", "far", "-i", remote.inventory), 1),
            "playbook over ssh": (remote, through_playbooks(remote.project, 1, *over_ssh), 1),
            "playbook over ssh, ten tasks": (remote, through_playbooks(remote.project, 10, *over_ssh), 10),
        }
        (world.root / "empty.yml").write_text("- {hosts: localhost, gather_facts: false, tasks: []}\n")
        for label, (target, commands, count) in cases.items():
            repeat(timings, label, repeats * 3 if label == "`bosun`" else repeats, world, target, commands, count=count)
            for _ in range(2):
                timings.run("empty play", world, PLAYBOOK, "empty.yml")
    rows = [(way, *(timings.shown(f"{way} {verb}") for verb in VERBS)) for way in (*ways, *cases)]
    table(("ms, 50 files", *VERBS), [*rows, ("an empty play", timings.shown("empty play"), "", "")])
    return list(_verdicts(timings))


def _verdicts(timings):
    for verb, one, ten in zip(VERBS, (10, 10, 5), (15, 10, 8), strict=True):
        if f"firstmate {verb}" in timings:
            theirs = timings[f"firstmate {verb}"]
            yield verdict(
                f"`bosun {verb}`, times faster than firstmate", theirs / timings[f"`bosun` {verb}"], one, True
            )
            found = 10 * theirs / timings[f"playbook, ten tasks {verb}"]
            yield verdict(f"{verb} of ten by playbook, times faster than ten calls", found, ten, True)
        empty, remote = timings["empty play"], timings[f"playbook over ssh {verb}"]
        yield verdict(f"{verb} by playbook, against an empty play", timings[f"playbook {verb}"] / empty, 2)
        yield verdict(f"{verb} over ssh, against an empty play", remote / empty, 4)
        yield verdict(
            f"{verb} of ten over ssh, against one", timings[f"playbook over ssh, ten tasks {verb}"] / remote, 2
        )


def measure_hosts(timings, options):
    """Twenty names for one loopback server, each with its own connection, home and clone."""
    with closing(small_world()) as world, closing(Remote(world)) as remote:
        fill(remote)
        hosts = {}
        for name in (f"h{number}" for number in range(20)):
            remote.git(remote.root, "clone", "-q", remote.origin, f"{name}-app")
            hosts[name] = {
                **remote.variables,
                "ansible_host": "far",
                "ansible_ssh_args": f"-o ControlMaster=auto -o ControlPersist=60s -o ControlPath={world.temp}/{name}",
                "crew_home": str(remote.root / name),
                "crew_project": str(remote.root / f"{name}-app"),
            }
        remote.write_inventory(hosts)
        for label, pattern, number in (("one host", "h0", 1), ("20 hosts", "h*", 20)):
            commands = through_playbooks(None, 5, "-i", remote.inventory, "-e", f"crew_hosts={pattern}")
            homes = [remote.root / name for name in list(hosts)[:number]]
            repeat(timings, label, min(options.repeats, 2), world, remote, commands, homes, 5 * number)
    rows = [(label, *(timings.shown(f"{label} {verb}") for verb in VERBS)) for label in ("one host", "20 hosts")]
    table(("ms, five tasks a host", *VERBS), rows)
    ratios = {verb: timings[f"20 hosts {verb}"] / 20 / timings[f"one host {verb}"] for verb in VERBS}
    return [verdict(f"{verb}, time per task on 20 hosts against one", ratio, 1) for verb, ratio in ratios.items()]
