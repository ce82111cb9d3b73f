"""The action of every module: check the arguments, read the controller's files, and reach the core the cheapest way."""

from __future__ import annotations

import base64
import itertools
import json
import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

from ansible import constants, context
from ansible.errors import AnsibleFileNotFound
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.parsing.splitter import parse_kv
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils import _runtime
from ..module_utils._core import wire
from ..module_utils._core.errors import CrewError, UsageError
from ..module_utils._core.host.files import LARGEST_INPUT
from ..module_utils._core.text import tail
from ..module_utils._module import CONTROLLER, FILE_OPTIONS, Interface, with_diff
from ..plugin_utils import _bundle

_TEXT_OPTIONS = ("message", "text", "brief", "charter", "command")
_ALTERNATIVES = (
    ("task", "tasks", "endpoint"),
    ("message", "src"),
    ("brief", "brief_file"),
    ("charter", "charter_file"),
)
_TEXT_VARIABLES = ("crew_message", "crew_brief", "crew_charter", "crew_command")
_OUR_FOLDERS = tuple(f"{(_bundle.CORE.parents[1] / name).resolve()}/" for name in ("roles", "playbooks"))


class ActionModule(ActionBase):
    _supports_check_mode = True
    _supports_async = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        name = str(self._task.resolved_action).rpartition(".")[2]
        interface: Interface = import_module(f"..modules.{name}", __package__).INTERFACE
        try:
            self._refuse_cut_variables()
            arguments = self._arguments(interface)
            files = {path: self._read(path) for name, path in _settings(interface, arguments) if name in FILE_OPTIONS}
            if self._is_plain("local"):
                return self._in_process(interface, arguments, files)
            bundle, variables = _bundle.Bundle(), task_vars or {}
            result = self._directly(interface, arguments, files, bundle, variables) if self._is_plain("ssh") else None
            return {**(result or self._as_module(arguments, files, bundle, variables)), **self._route()}
        except CrewError as error:
            return {"changed": False, **error.as_result()}

    def _refuse_cut_variables(self) -> None:
        """Given `-e 'crew_message=two words'`, Ansible keeps `two` and puts the rest in this variable."""
        cut = "_raw_params" in self._task.get_variable_manager().extra_vars
        if cut or any(map(_ends_in_an_assignment, context.CLIARGS.get("extra_vars", ()))):
            raise UsageError(
                "cut-variable",
                "Ansible cut a value that was given with -e NAME=VALUE at its first space.",
                """Give it as JSON: -e '{"crew_message": "two words"}'.""",
            )

    def _arguments(self, interface: Interface) -> dict[str, Any]:
        """The task's arguments, checked, with defaults filled in. One that is null counts as not given."""
        given = {name: value for name, value in self._task.args.items() if value is not None}
        checked = ArgumentSpecValidator(interface.options).validate(given)
        if checked.error_messages:
            hint = f"See `ansible-doc bosun.crew.{interface.name}`."
            raise UsageError("invalid-arguments", f"{checked.error_messages[0].rstrip('.')}.", hint)
        arguments = {name: value for name, value in checked.validated_parameters.items() if value is not None}
        _refuse_conflicts(arguments)
        for option, value in _settings(interface, arguments):
            if option in (*_TEXT_OPTIONS, *FILE_OPTIONS) and not isinstance(value, str):
                raise UsageError("not-text", f"The {option} was not read as text.", "Put it in quotes.")
        # Through JSON, as a module gets them: that leaves none of Ansible's subclasses of str, list and dict.
        plain: dict[str, Any] = json.loads(json.dumps(arguments, default=str))
        return plain

    def _read(self, name: str) -> bytes:
        """A file on the controller: where `copy` would find it, or else below the current directory."""
        path = os.path.expanduser(name)
        with suppress(AnsibleFileNotFound):
            nearby = self._loader.path_dwim_relative_stack(self._task.get_search_path(), "files", name)
            # The search covers our own roles and playbooks, and a user's steer.yml is not ours.
            path = path if os.path.realpath(nearby).startswith(_OUR_FOLDERS) else nearby
        try:
            with open(path, "rb") as file:
                content = file.read(LARGEST_INPUT + 1)
        except OSError as error:
            found = f"{name} could not be read on the controller: {error.strerror}."
            raise UsageError("unreadable-file", found, "Check the path.") from None
        if len(content) > LARGEST_INPUT:
            raise UsageError("file-too-large", f"{name} is over 16 MiB.", "Refer to the bulk of it by path.")
        return content

    def _is_plain(self, transport: str) -> bool:
        """Whether the task asks for nothing that takes Ansible's own way of running a module."""
        special = self._connection.become or any(self._task.environment or ()) or self._task.async_val
        return self._connection.transport == transport and not special

    def _in_process(self, interface: Interface, arguments: dict[str, Any], files: dict[str, bytes]) -> dict[str, Any]:
        _bundle.libraries()
        return _warned(interface.perform(_bundle.CORE, arguments, files, self._task.check_mode, self._task.diff))

    def _directly(
        self,
        interface: Interface,
        arguments: dict[str, Any],
        files: dict[str, bytes],
        bundle: _bundle.Bundle,
        vars_: dict[str, Any],
    ) -> dict[str, Any] | None:
        """Call the host's copy of the core, if it has one. Packing and starting a module takes four times as long."""
        chosen = self._templar.template(constants.config.get_config_value("INTERPRETER_PYTHON", variables=vars_))
        check = self._task.check_mode
        done = self._low_level_execute_command(  # type: ignore[no-untyped-call]
            _runtime.command(bundle.digest(), "" if chosen.startswith("auto") else chosen, check),
            sudoable=False,
            in_data=wire.request(interface.name, interface.for_core(arguments, files), check).encode(),
        )
        if done["rc"] == _runtime.ABSENT:
            return None
        result = wire.read_reply(done["stdout"])
        if result is None:
            found = f"The call on the host ended with status {done['rc']} and no result: {tail(done['stderr'], 4)}"
            raise CrewError("no-result", found, "Run this again.")
        return _warned(with_diff(result, self._task.diff))

    def _as_module(
        self, arguments: dict[str, Any], files: dict[str, bytes], bundle: _bundle.Bundle, vars_: dict[str, Any]
    ) -> dict[str, Any]:
        # Unlike no_log, this keeps the arguments from the target's syslog and leaves the result whole.
        vars_["ansible_no_target_syslog"] = True
        sent: dict[str, Any] = {"digest": bundle.digest(), "files": {p: _encoded(c) for p, c in files.items()}}
        if self._connection.transport == "local":
            # Ansible would start the module in the playbook's directory, which for our playbooks is the collection's.
            sent["cwd"] = os.getcwd()
        background = bool(self._task.async_val and not self._connection.has_native_async)

        def execute(wrap_async: bool, **more: Any) -> dict[str, Any]:
            module_args = {**arguments, CONTROLLER: {**sent, **more}}
            result: dict[str, Any] = self._execute_module(None, module_args, task_vars=vars_, wrap_async=wrap_async)
            result.pop("invocation", None)
            return result

        # A module in the background could not ask for the runtime, so that is asked beforehand.
        result = execute(False, probe=background)
        if result.get("runtime_missing"):
            return execute(background, bundle=_encoded(bundle.zipped()))
        return execute(background) if "runtime_missing" in result else result

    def _route(self) -> dict[str, list[str]]:
        """How to reach this host without Ansible: for a person who attaches, and for a secondmate's parent."""
        if self._connection.transport != "ssh":
            return {}
        option: Callable[[str], Any] = self._connection.get_option
        # The parent runs this later and from another directory.
        key = option("private_key_file") and os.path.abspath(os.path.expanduser(option("private_key_file")))
        flags = {"-p": option("port"), "-l": option("remote_user"), "-i": key}
        argv = [option("ssh_executable"), *(word for pair in flags.items() if pair[1] for word in pair)]
        if not option("host_key_checking"):
            argv += ["-o", "StrictHostKeyChecking=no"]
        given = " ".join(option(name) or "" for name in ("ssh_args", "ssh_common_args", "ssh_extra_args"))
        # Compression and a shared connection are Ansible's own way of working.
        argv += shlex.split(re.sub(r"(?:^| )(?:-C(?= )|-o ?Control\w+=\S+)", "", given))
        return {"ssh": [str(word) for word in (*argv, option("host"))]}


def _ends_in_an_assignment(extra_vars: str) -> bool:
    """Of `crew_message=export DEBUG=1`, Ansible makes a message `export` and a variable `DEBUG`."""
    names = [] if extra_vars[:1] in "@[{" else list(parse_kv(extra_vars))
    pairs = zip(names, names[1:])
    return any(name in _TEXT_VARIABLES and not after.startswith(("crew_", "ansible_")) for name, after in pairs)


def _warned(result: dict[str, Any]) -> dict[str, Any]:
    for warning in result.pop("warnings", ()):
        Display().warning(warning)
    return result


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _entries(arguments: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [arguments, *(entry for entry in arguments.get("tasks", ()) if isinstance(entry, Mapping))]


def _settings(interface: Interface, arguments: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The value of each of this module's options, for the whole call and for single tasks."""
    for entry in _entries(arguments):
        yield from ((name, value) for name, value in entry.items() if name in interface.options and value is not None)


def _refuse_conflicts(arguments: Mapping[str, Any]) -> None:
    """As `mutually_exclusive` would, but inside the entries of `tasks` too."""
    for entry, names in itertools.product(_entries(arguments), _ALTERNATIVES):
        given = [name for name in names if entry.get(name) is not None]
        if len(given) > 1:
            raise UsageError("invalid-arguments", f"Both {given[0]} and {given[1]} were given.", "Keep one.")
