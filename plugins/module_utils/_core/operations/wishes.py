"""What a launch is asked for: the call's options first, then the last launch's record, then the home's settings."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Mapping
from typing import Any

from .. import backends, harnesses
from ..errors import UsageError, choose
from ..harnesses import command as commands
from ..harnesses.base import BYPASS_KEY, Settings
from ..harnesses.handshake import without_caller
from ..home import brief, salvage
from ..home import record as records
from ..home.record import Record
from ..host import files, programs
from .plan import Plan

LAUNCH_OPTIONS = ("harness", "command", "backend", "model", "effort", "env", "bypass_permissions")
_UNSET = "default"
_ENV_KEY = "bosun_env"
"""The names of the task's own variables. Their values may be secrets, and are never stored."""


def text_option(options: Mapping[str, Any], name: str) -> str | None:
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


def given_brief(plan: Plan) -> str | None:
    text = text_option(plan.options, "brief")
    return None if text is None else brief.without_ours(brief.normalised(text))


def _terms(record: Record) -> tuple[str, str]:
    """The kind and the mode, with the defaults of the record's format."""
    return record.get("kind") or "ship", record.get("mode") or "no-mistakes"


def _backend(plan: Plan, last: Record, provider: str) -> str:
    if last:
        return last.get("backend") or backends.DEFAULT
    option = text_option(plan.options, "backend")
    return backends.for_worktree(plan.home, option, provider) if provider else backends.chosen(plan.home, option)


def unmet(plan: Plan, record: Record) -> list[str]:
    """The options in which a call differs from the launch that it finds."""
    named = plan.entry if {"harness", "command"} & set(plan.entry) else plan.options
    asked = {
        "harness": (named.get("harness"), record.get("harness")),
        "command": (named.get("command") and json.dumps(named["command"]), record.get(harnesses.COMMAND_KEY)),
        **{name: (plan.options.get(name), record.get(name, _UNSET)) for name in ("model", "effort")},
        "bypass_permissions": (plan.options.get("bypass_permissions"), record.get(BYPASS_KEY) == "on"),
    }
    return [name for name, (wish, fact) in asked.items() if wish not in (None, "", fact)]


class Wishes:
    def __init__(self, plan: Plan, last: Record | None, place: Record | None = None, provider: str = "") -> None:
        """`provider` is what made the task's worktree, if it has one."""
        self.plan = plan
        options, last, place = plan.options, last or {}, place or {}
        self.harness_name, command = self._agent(last)
        self.harness = harnesses.named(None if command is not None else self.harness_name)
        self.same_harness = last.get("harness") == self.harness_name
        self.brief = given_brief(plan)
        if last or records.is_secondmate(place):
            self.kind, self.mode = _terms(place)
        else:
            # A brief may have been written beforehand: by a person, or by a launch that then failed.
            usable = self.brief is None and not salvage.left_by_earlier_task(plan.task, plan.task.brief, time.time())
            self.brief = brief.instructions(plan.task.brief) if usable else self.brief or ""
            terms = {**(brief.terms_given(plan.task.brief) if usable else {}), **options}
            self.kind = choose("kind", terms.get("kind", "ship"), brief.KINDS)
            self.mode = choose("mode", terms.get("mode") or brief.stated_mode(self.brief) or "local-only", brief.MODES)
        self.backend_name = _backend(plan, last, "provisioning" if records.is_secondmate(place) else provider)
        self.backend = backends.named(self.backend_name)
        variables = _variables(options.get("env", {}))
        earlier_names = last.get(_ENV_KEY, "").split()
        self.variable_names = sorted(variables) or earlier_names
        self.lost_variables = [name for name in earlier_names if name not in variables]
        carried = {key: value for key, value in last.items() if self.same_harness and value != _UNSET}
        bypass = options.get("bypass_permissions", carried.get(BYPASS_KEY) == "on")
        if not isinstance(bypass, bool):
            raise UsageError("invalid-task", f"bypass_permissions is {bypass!r}.", "Use true or false.")
        self.settings = Settings(
            command=command,
            model=text_option(options, "model") or carried.get("model"),
            effort=text_option(options, "effort") or carried.get("effort"),
            bypass_permissions=bypass,
            environment={
                **without_caller(programs.inherited_environment()),
                **variables,
                programs.TASK_MARKER: plan.task.marker,
            },
        )

    def _agent(self, last: Record) -> tuple[str, str | None]:
        """The harness's name, and the command if it is one. A task's own choice of either beats the call's."""
        for options in (self.plan.entry, self.plan.options):
            name, command = text_option(options, "harness"), text_option(options, "command")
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
        stated = brief.stated_mode(self.brief or "")
        if self.kind == "ship" and stated not in (None, self.mode):
            found = f"The brief's delivery contract is {stated}, but the task's mode is {self.mode}."
            raise UsageError("mode-conflict", found, "Make them agree.")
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
            _ENV_KEY: " ".join(self.variable_names),
            harnesses.COMMAND_KEY: "" if settings.command is None else json.dumps(settings.command),
        }
        return {key: value for key, value in keys.items() if value}
