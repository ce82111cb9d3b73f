"""Running the command's steps on other hosts: one play, through ansible-runner, with a task for each step."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import signal
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import ansible_runner

from ..module_utils._core import api
from ..module_utils._core.errors import CrewError, UsageError
from ..module_utils._core.operations.plan import Result, given
from ..module_utils._core.operations.remote import unreachable
from ..module_utils._core.text import tail, without_styles
from ..module_utils._module import FILE_OPTIONS

_OUTCOMES = ("runner_on_ok", "runner_on_failed", "runner_on_unreachable")
_ADDED_BY_ANSIBLE = ("_ansible", "ansible_facts", "deprecations", "exception")
# The directory that holds ansible_collections/bosun/crew.
_COLLECTIONS = Path(__file__).parents[5]


def remote(steps: Sequence[api.Step], check: bool, host: str | None, inventory: str | None) -> dict[str, Result]:
    """For each host, what `api.chain` would return there, and as `ssh` the command line that reaches it."""
    # The directory holds messages and secrets, so it must be removed however we are ended.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="bosun-") as directory:
        private = Path(directory)
        _write_playbook(private, steps, host, inventory)
        flags = [*(["--check"] if check else []), *([f"--inventory={inventory}"] if inventory else [])]
        events, output, status = _run(private, flags)
    answers: dict[str, list[Result]] = {}
    for event in events:
        if event["event_data"]["task_action"].startswith("bosun.crew."):
            answers.setdefault(event["event_data"]["host"], []).append(_as_the_core_gave_it(event))
    if not answers and status == 0:
        raise UsageError("unknown-host", f"{inventory} has no host {host or 'at all'}.", "Check the inventory.")
    if not answers:
        said = "\n".join(re.findall(r"^\[(?:ERROR|WARNING)\].*", without_styles(output), re.MULTILINE)) or output
        raise CrewError("ansible-failed", f"Ansible could not start:\n{tail(said, 6)}", "Mend that.")
    return {name: {"ssh": [], **api.merged(answers[name])} for name in sorted(answers)}


def _write_playbook(private: Path, steps: Sequence[api.Step], host: str | None, inventory: str | None) -> None:
    """The values go in a file of variables, where they can be marked as text that is not to be templated."""
    values = [_with_files(given(options), private / f"step{number}") for number, (_, options) in enumerate(steps)]
    plays: list[dict[str, Any]] = [
        {
            "hosts": "{{ bosun_hosts }}",
            "vars": {"ansible_pipelining": True},
            "tasks": [_task(number, module, values[number]) for number, (module, _) in enumerate(steps)],
        }
    ]
    if not inventory:
        # A name that the configured inventory lacks is left for ssh to resolve.
        unknown = "query('ansible.builtin.inventory_hostnames', bosun_hosts) == [] and bosun_hosts != 'localhost'"
        add_host = {"ansible.builtin.add_host": {"name": "{{ bosun_hosts }}"}, "when": unknown}
        plays.insert(0, {"hosts": "localhost", "tasks": [add_host]})
    (private / "play.json").write_text(json.dumps([{**play, "gather_facts": False} for play in plays]))
    (private / "values.json").write_text(json.dumps(_untemplated({"bosun_hosts": host or "all", "bosun": values})))
    # Collections beside a playbook come first, so another copy in ~/.ansible/collections cannot stand in for this one.
    (private / "collections").symlink_to(_COLLECTIONS)


def _with_files(options: dict[str, Any], stem: Path) -> dict[str, Any]:
    """Ansible's variables cannot hold bytes that are not UTF-8, and a file can."""
    for file_option, option in FILE_OPTIONS.items():
        if option in options:
            content, path = options.pop(option), stem.with_suffix(f".{option}")
            path.write_bytes(content if isinstance(content, bytes) else content.encode(errors="surrogateescape"))
            options[file_option] = str(path)
    return options


def _task(number: int, module: str, options: Mapping[str, Any]) -> dict[str, Any]:
    arguments = {"home": "{{ crew_home | default(none) }}"}
    arguments.update({name: f"{{{{ bosun[{number}]['{name}'] }}}}" for name in options})
    task = {f"bosun.crew.{module}": arguments, "register": "bosun_result", "ignore_errors": True}
    if number == 0:
        return task
    arguments["after"] = "{{ bosun_result.tasks }}"
    return {**task, "when": "'tasks' in bosun_result"}


def _untemplated(value: Any) -> Any:
    if isinstance(value, str):
        if re.search("[\udc80-\udcff]", value):
            raise UsageError(
                "not-utf-8", "Ansible cannot carry a value that is not UTF-8.", "Convert it, or use a file."
            )
        return {"__ansible_unsafe": value}
    if isinstance(value, Mapping):
        return {key: _untemplated(item) for key, item in value.items()}
    return [_untemplated(item) for item in value] if isinstance(value, (list, tuple)) else value


def _ansible_playbook() -> str:
    """pipx and uv put only `bosun` on PATH."""
    found = shutil.which(
        "ansible-playbook", path=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    )
    if found is None:
        raise CrewError("program-missing", "ansible-playbook was not found.", "Install ansible-core.")
    return found


def _run(private: Path, flags: Sequence[str]) -> tuple[list[dict[str, Any]], str, int]:
    """The events that end a task, the output, and the exit status."""
    config = ansible_runner.RunnerConfig(
        private_data_dir=str(private),
        # The user's ansible.cfg and relative paths are found from here.
        project_dir=os.getcwd(),
        binary=_ansible_playbook(),
        cmdline=shlex.join([*flags, f"--extra-vars=@{private / 'values.json'}", str(private / "play.json")]),
        # By default a result of over 700 kB is dropped.
        envvars={"MAX_EVENT_RES": str(sys.maxsize), "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true"},
        fact_cache_type="",
        quiet=True,
    )
    config.prepare()
    # ansible-runner turns host-key checking off unless this variable is set, whatever ansible.cfg says.
    if "ANSIBLE_HOST_KEY_CHECKING" not in os.environ:
        del config.env["ANSIBLE_HOST_KEY_CHECKING"]
    runner = ansible_runner.Runner(config)
    _, status = runner.run()
    with runner.stdout as output:
        return [event for event in runner.events if event["event"] in _OUTCOMES], output.read(), status


def _as_the_core_gave_it(event: Mapping[str, Any]) -> Result:
    host, said = event["event_data"]["host"], event["event_data"]["res"]
    failed = event["event"] != "runner_on_ok"
    if failed and "exit_status" not in said:
        why = tail(f"{said.get('msg', '')}\n{said.get('module_stderr', '')}", 4).removeprefix("Task failed: ")
        error = CrewError("ansible-failed", f"Ansible failed on {host}: {why}", "Mend that, then run this again.")
        if said.get("unreachable"):
            error = unreachable(host, why)
        return {"changed": False, **error.as_result()}
    result = {key: value for key, value in said.items() if not key.startswith(_ADDED_BY_ANSIBLE)}
    # Ansible's own warnings, such as the one about finding Python, are mixed in. The core's each name a task.
    of_a_task = tuple(f"{row['id']}: " for row in said.get("tasks", ()))
    warnings = [warning for warning in said.get("warnings", ()) if warning.startswith(of_a_task)]
    return {**result, "failed": failed, "warnings": warnings}
