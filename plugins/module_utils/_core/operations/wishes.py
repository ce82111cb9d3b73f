"""What a launch is asked for: the call's options first, then the last launch's record, then the home's settings."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from .. import backends, harnesses
from ..errors import UsageError, choose
from ..harnesses import command as commands
from ..harnesses.base import BYPASS_KEY, Settings
from ..home import brief
from ..home import record as records
from ..home.record import Record
from ..host import files, programs
from .plan import Plan

LAUNCH_OPTIONS = ("harness", "command", "backend", "model", "effort", "env", "bypass_permissions")
_UNSET = "default"


def _text(options: Mapping[str, Any], name: str) -> str | None:
    value = options.get(name)
    if value is not None and (not isinstance(value, str) or "\0" in value):
        raise UsageError("invalid-task", f"The {name} is not text.", "Put it in quotes.")
    return value


def _variables(given: object) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise UsageError("invalid-env", "env is not a mapping.", "Give it as NAME: value.")
    for name, value in given.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", str(name)) or not isinstance(value, (str, int)) or "\0" in str(value):
            raise UsageError("invalid-env", f"The variable {name!r} is not valid.", "Give a name, and text in quotes.")
    return {name: json.dumps(value) if isinstance(value, bool) else str(value) for name, value in given.items()}


class Wishes:
    def __init__(self, plan: Plan, last: Record | None, place: Record | None = None) -> None:
        self.plan = plan
        options, last = plan.options, last or {}
        self.harness_name, command = self._agent(last)
        self.harness = harnesses.named(None if command is not None else self.harness_name)
        self.same_harness = last.get("harness") == self.harness_name
        self.kind = (place or {}).get("kind") or choose("kind", options.get("kind", "ship"), brief.KINDS)
        self.mode = (place or {}).get("mode") or choose("mode", options.get("mode", "local-only"), brief.MODES)
        recorded_backend = (last.get("backend") or backends.DEFAULT) if last else None
        self.backend_name = recorded_backend or backends.chosen(plan.home, options.get("backend"))
        self.backend = backends.named(self.backend_name)
        text = _text(options, "brief")
        self.brief = None if text is None else brief.normalised(text)
        carried = {key: value for key, value in last.items() if self.same_harness and value != _UNSET}
        bypass = options.get("bypass_permissions", carried.get(BYPASS_KEY) == "on")
        if not isinstance(bypass, bool):
            raise UsageError("invalid-task", f"bypass_permissions is {bypass!r}.", "Use true or false.")
        self.settings = Settings(
            command=command,
            model=_text(options, "model") or carried.get("model"),
            effort=_text(options, "effort") or carried.get("effort"),
            bypass_permissions=bypass,
            environment={
                **programs.inherited_environment(),
                **_variables(options.get("env", {})),
                programs.TASK_MARKER: plan.task.marker,
            },
        )

    def _agent(self, last: Record) -> tuple[str, str | None]:
        """The harness's name, and the command if it is one. A task's own choice of either beats the call's."""
        for options in (self.plan.entry, self.plan.options):
            name, command = _text(options, "harness"), _text(options, "command")
            if name and command:
                raise UsageError("invalid-task", "Both a harness and a command were given.", "Keep one.")
            if command is not None and not name:
                return commands.base_name(command), command
            if name:
                return name, None
        if harnesses.COMMAND_KEY in last:
            with files.damaged_if_malformed(self.plan.task.meta):
                return last["harness"], str(json.loads(last[harnesses.COMMAND_KEY]))
        default = last.get("harness") or self.plan.earlier.get("harness") or self.plan.home.setting("crew-harness")
        if not default or default == _UNSET:
            raise harnesses.none_chosen()
        return default, None

    def check(self) -> None:
        records.render(self.record_keys())
        self.harness.check(self.settings)
        self.plan.call.once(("backend", self.backend_name), self.backend.check)
        temp = self.plan.task.temp
        if os.path.lexists(temp) and not files.is_private_directory(temp):
            raise UsageError("unsafe-temp", f"{temp} is not a private directory of yours.", "Remove it, or set TMPDIR.")

    def record_keys(self) -> dict[str, str]:
        settings = self.settings
        keys = {
            "harness": self.harness_name,
            "kind": self.kind,
            "mode": "" if self.kind == "scout" else self.mode,
            "model": settings.model or _UNSET,
            "effort": settings.effort or _UNSET,
            "backend": "" if self.backend_name == backends.DEFAULT else self.backend_name,
            BYPASS_KEY: "on" if settings.bypass_permissions else "",
            harnesses.COMMAND_KEY: "" if settings.command is None else json.dumps(settings.command),
        }
        return {key: value for key, value in keys.items() if value}
