"""The one place that turns a module's arguments into a call of the core, and its outcome into Ansible's result.

The core is never imported by name here: Ansible would then pack all of it into every task. It is loaded from the copy
that the target keeps, or on a plain local connection, by the action plugin from the collection itself.
"""

from __future__ import annotations

import base64
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from ansible.module_utils.basic import AnsibleModule

from . import _runtime

CONTROLLER = "_controller"
"""The option in which the action plugin sends the runtime's `digest`, any `bundle`, `files`, `cwd` and `probe`."""

FILE_OPTIONS = {"src": "content", "brief_file": "brief", "charter_file": "charter"}
"""Each option that names a file on the controller, and the option by which the core takes its content."""

# The options that modules share, each with a documentation fragment of the same name.
# Ids and free text are raw, so that YAML's 007 is refused and not made into "7".
TASKS = {"task": {"type": "raw"}, "tasks": {"type": "list", "elements": "raw"}}
AFTER = {"after": {"type": "list", "elements": "dict"}}
WATCH = {"watch": {"type": "bool", "default": True}}
LADDER = {"grace": {"type": "float"}, "attempts": {"type": "int"}}
BACKEND = {"backend": {"type": "str", "choices": ["tmux", "zellij", "herdr", "cmux", "orca"]}}
AGENT = {
    "harness": {
        "type": "str",
        "choices": ["claude", "codex", "opencode", "pi", "grok", "cursor", "kimi", "muse", "shell"],
    },
    "command": {"type": "raw"},
    "model": {"type": "str"},
    "effort": {"type": "str"},
    "env": {"type": "dict"},
    "bypass_permissions": {"type": "bool"},
}


class _Module(AnsibleModule):
    def add_path_info(self, kwargs: dict[str, Any]) -> dict[str, Any]:
        """Ansible would add the owner, mode and state of any `path` in a result."""
        return kwargs


class Interface:
    """What a module accepts. The action plugin reads it too, so that both check the arguments alike."""

    def __init__(self, name: str, *groups: Mapping[str, Any]) -> None:
        self.name = name
        self.options: dict[str, Any] = {"home": {"type": "str"}}
        for group in groups:
            self.options.update(group)

    def perform(
        self, core: Path, arguments: Mapping[str, Any], files: Mapping[str, bytes], check: bool, diff: bool
    ) -> dict[str, Any]:
        """Call the core that is in that directory. `files` has the content of each file that the arguments name."""
        sys.path.insert(0, str(core))
        sys.dont_write_bytecode |= check
        return with_diff(import_module("_core.api").call(self.name, self.for_core(arguments, files), check), diff)

    def for_core(self, arguments: Mapping[str, Any], files: Mapping[str, bytes]) -> dict[str, Any]:
        """The arguments, with each file's content in place of its name."""
        options = self._with_contents(arguments, files)
        if options.get("tasks"):
            entries = options["tasks"]
            options["tasks"] = [self._with_contents(e, files) if isinstance(e, dict) else e for e in entries]
        return options

    def _with_contents(self, arguments: Mapping[str, Any], files: Mapping[str, bytes]) -> dict[str, Any]:
        options = dict(arguments)
        for option, target in FILE_OPTIONS.items():
            if option in self.options and options.get(option) is not None:
                content = files[options.pop(option)]
                options[target] = content if option == "src" else content.decode(errors="surrogateescape")
        return options

    def run(self) -> NoReturn:
        """Be the module."""
        spec = {**self.options, CONTROLLER: {"type": "dict", "required": True}}
        module = _Module(argument_spec=spec, supports_check_mode=True)  # type: ignore[no-untyped-call]
        result = self._on_target(module, module.params.pop(CONTROLLER))
        for warning in result.pop("warnings", ()):
            module.warn(warning)
        # Otherwise Ansible returns the arguments, and they hold messages and secrets.
        result["invocation"] = {}
        if result.get("failed"):
            module.fail_json(**result)
        module.exit_json(**result)

    def _on_target(self, module: AnsibleModule, sent: Mapping[str, Any]) -> dict[str, Any]:
        if sys.version_info < (3, 9):  # noqa: UP036 Ansible itself accepts older targets.
            found = f"{sys.executable} is older than Python 3.9."
            return _failure("old-python", found, "Set ansible_python_interpreter to a newer one.")
        files = {name: base64.b64decode(content) for name, content in sent["files"].items()}
        # The user that we became may not be let in.
        with suppress(OSError):
            os.chdir(sent.get("cwd", "."))
        try:
            with _shipped(sent["digest"], sent.get("bundle"), module.check_mode) as core:
                if core is None or sent.get("probe"):
                    return {"runtime_missing": core is None}
                return self.perform(core, module.params, files, module.check_mode, module._diff)
        except OSError as error:
            found = f"The runtime could not be kept in {_runtime.store()}: {error.strerror}."
            return _failure("runtime-unwritable", found, "Mend that, or set XDG_DATA_HOME to another directory.")


def with_diff(result: dict[str, Any], wanted: bool) -> dict[str, Any]:
    if wanted and result.get("actions"):
        result["diff"] = {"prepared": "".join(f"{action}\n" for action in result["actions"])}
    return result


@contextmanager
def _shipped(digest: str, bundle: str | None, check: bool) -> Iterator[Path | None]:
    """This host's copy of the runtime, or None if it has none and none was sent."""
    copy = _runtime.store() / digest
    if not _runtime.hold(copy):
        if bundle is None:
            yield None
            return
        if check:
            with tempfile.TemporaryDirectory() as scratch:
                _runtime.unpack(base64.b64decode(bundle), Path(scratch, digest))
                yield Path(scratch, digest)
            return
        _runtime.unpack(base64.b64decode(bundle), copy)
    if not check:
        _runtime.make_current(copy)
    yield copy


def _failure(reason: str, found: str, hint: str) -> dict[str, Any]:
    """The shape of the core's failures, for when there is no core to ask."""
    return {"failed": True, "reason": reason, "msg": f"{found} {hint}", "hint": hint, "exit_status": 1}
