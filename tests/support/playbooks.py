"""Running playbooks in a world, through ansible-runner."""

import json
import os
import shlex
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import ansible_runner

REPOSITORY = Path(__file__).parents[2]
_OUTCOMES = {"runner_on_ok": False, "runner_on_failed": True, "runner_on_unreachable": True}


class Run(NamedTuple):
    status: int
    output: str
    events: list

    def results(self, name="", host=None):
        """The results of the tasks that ran and whose name or action ends like this."""
        return [
            {"changed": False, **data["res"], "failed": _OUTCOMES[event]}
            for event, data in self.events
            if host in (None, data["host"]) and (data["task"].endswith(name) or data["task_action"].endswith(name))
        ]

    def result(self, name, host=None):
        return self.results(name, host)[-1]

    @property
    def changed(self):
        return any(result["changed"] for result in self.results())

    @property
    def summary(self):
        """The lines that a role's output ends with."""
        return self.result("debug")["msg"]


def text(value):
    """A value that Ansible must not template."""
    return {"__ansible_unsafe": value}


def ansible_environment(world):
    """Ansible's own files go outside the world's HOME, so that tests can see that HOME stays as it was."""
    own = world.root / "ansible"
    return {
        "ANSIBLE_HOME": str(own),
        "ANSIBLE_REMOTE_TMP": str(own / "tmp"),
        "ANSIBLE_SSH_CONTROL_PATH_DIR": str(own / "cp"),
        "ANSIBLE_ASYNC_DIR": str(own / "async"),
        "ANSIBLE_HOST_KEY_CHECKING": "true",
        "ANSIBLE_NOCOLOR": "true",
    }


def playbook(world, name, *arguments, status=0, env=None, **variables):
    """Run a playbook of the collection by its short name, or a file. `status` is the one to insist on."""
    with tempfile.TemporaryDirectory(dir=world.root) as private:
        Path(private, "variables.json").write_text(json.dumps(variables, default=str))
        environment = {**world.env, **ansible_environment(world), **(env or {})}
        with mock.patch.dict(os.environ, {k: v for k, v in environment.items() if v is not None}, clear=True):
            runner = ansible_runner.run(
                private_data_dir=private,
                project_dir=str(world.root),
                playbook=str(name) if isinstance(name, Path) else f"bosun.crew.{name}",
                cmdline=shlex.join(["-e", f"@{private}/variables.json", *map(str, arguments)]),
                fact_cache_type=None,
                quiet=True,
                # Without one, ansible-runner takes over this process's signal handlers.
                cancel_callback=lambda: False,
            )
        events = [(event["event"], event["event_data"]) for event in runner.events if event["event"] in _OUTCOMES]
        with runner.stdout as output:
            run = Run(runner.rc, output.read(), events)
    assert status in (None, run.status) and "Traceback" not in run.output, run.output
    return run


def play(world, tasks, *arguments, hosts="localhost", directory=None, **options):
    """Run tasks as a user's own play."""
    path = (directory or world.root) / "play.json"
    path.write_text(json.dumps([{"hosts": hosts, "gather_facts": False, "tasks": tasks}], default=str))
    return playbook(world, path, *arguments, **options)


def module(name, label=None, keywords=None, **options):
    """A task that calls one of the collection's modules."""
    return {"name": label or name, f"bosun.crew.{name}": options, **(keywords or {})}


def role(name, keywords=None, **variables):
    return {"ansible.builtin.import_role": {"name": f"bosun.crew.{name}"}, "vars": variables, **(keywords or {})}
