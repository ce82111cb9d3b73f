"""opencode. A plugin reports its state, since its own API would need a TCP port."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from ..backends.base import Screen
from ..errors import UsageError
from . import notes, screens, spellings
from .base import IDLE, WAITING, WORKING, Launch, Reading, Settings, Start
from .program import TYPED_PROMPT_KEY, Program, first_prompt

_CONFIG = "OPENCODE_CONFIG_CONTENT"

_PLUGIN = """
export const Bosun = async () => {
  const busy = new Set(), asking = new Map(), subagents = new Set()
  let session = task.session
  return {
    config: async (config) => {
      config.permission = { ...config.permission, ...task.permission }
      // A paste that is shown as a summary could not be told from a person's.
      config.experimental = { ...config.experimental, disable_paste_summary: true }
    },
    // An opencode that this one starts is not the task's agent.
    "shell.env": async (_, shell) => {
      const config = JSON.parse(process.env.OPENCODE_CONFIG_CONTENT)
      config.plugin.pop()
      shell.env.OPENCODE_CONFIG_CONTENT = JSON.stringify(config)
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (subagents.has(sessionID)) return
      if (!session) parts[0].text += "\\n\\n" + fs.readFileSync(task.brief, "utf8")
      if (task.effort) message.model.variant ??= task.effort
      session = sessionID
    },
    event: async ({ event: { type, properties: said } }) => {
      if (type === "session.created" && said.info.parentID) return subagents.add(said.info.id)
      if (/^(permission|question)\\.asked$/.test(type)) asking.set(said.id, said.sessionID)
      else if (/^(permission|question)\\.(replied|rejected)$/.test(type)) asking.delete(said.requestID)
      else if (type !== "session.status") return
      else if (said.status.type !== "idle") busy.add(said.sessionID)
      else {
        busy.delete(said.sessionID)
        for (const [request, asker] of asking) if (asker === said.sessionID) asking.delete(request)
      }
      report(asking.size ? "waiting" : busy.size ? "working" : "idle", session)
    },
  }
}
"""


def _users_config(settings: Settings) -> dict[str, Any]:
    try:
        return dict(json.loads(settings.environment.get(_CONFIG) or "{}"))
    except (TypeError, ValueError):
        raise UsageError("invalid-config", f"{_CONFIG} is not a plain JSON object.", "Mend or unset it.") from None


def _permissions(launch: Launch) -> dict[str, dict[str, str]]:
    """The last rule that matches wins. A name with a wildcard goes after the user's rules and replaces none."""
    inbox, ledger = launch.task.inbox, launch.ledger
    records = ("?.msg", "???.msg", "????.msg")
    commands = [
        *(f"ls {path}" for name in ("", "?.msg") for path in spellings.of(inbox, name)),
        *(f"ls {path}" for path in spellings.of(inbox.parent, inbox.name)),
        *(f"cat {path}" for name in records for path in spellings.of(inbox, name)),
        *(command for name in records for command in spellings.acknowledgements(inbox, name)),
        *(f"{verb} * >> {path}" for verb in ("echo", "printf") for path in spellings.of(ledger.parent, ledger.name)),
    ]
    writable = [os.path.relpath(path, launch.directory) for path in (ledger, launch.task.report)]
    readable = [os.path.relpath(path, launch.directory) for path in (launch.brief, inbox, inbox / "*")]
    # It takes only the outer quotes off a path in a command.
    directories = (inbox, *spellings.in_single_quotes(inbox), launch.brief.parent, launch.task.data)
    allowed = {
        "bash*": commands,
        "read*": [*readable, *writable],
        "edit*": writable,
        "external_directory*": [f"{directory}/*" for directory in directories],
    }
    return {name: dict.fromkeys(patterns, "allow") for name, patterns in allowed.items()}


class Opencode(Program):
    program = "opencode"
    efforts = None
    bypass_flags = ("--auto",)

    @classmethod
    def check(cls, settings: Settings) -> None:
        super().check(settings)
        _users_config(settings)

    @classmethod
    def launch_line(cls, launch: Launch) -> Start:
        session = notes.left_by_last_launch(launch).get("session")
        values = {
            "brief": str(launch.brief),
            "effort": launch.settings.effort,
            "session": session,
            "permission": _permissions(launch),
        }
        config = _users_config(launch.settings)
        config["plugin"] = [*config.get("plugin", ()), notes.write_extension(launch, _PLUGIN, values).as_uri()]
        command, environment = cls.command(launch.settings), {_CONFIG: json.dumps(config)}
        if not session:
            return Start([*command, "--prompt", first_prompt(launch)], environment)
        # `--continue` could pick the session of another worktree, and with either, `--prompt` is ignored.
        keys = {TYPED_PROMPT_KEY: first_prompt(launch, resumed=True)}
        return Start([*command, f"--session={session}"], environment, keys)

    @staticmethod
    def read_screen(screen: Screen) -> Reading:
        """The input is a box with a bar on its left. Its last row names the model, and a sidebar may be beside it."""
        rows = screens.rows(screen)
        edges = [(index, edge) for index, row in enumerate(rows) if (edge := re.match(r" *(╹▀+)", row))]
        if not edges:
            return screens.without_input_line(screen)
        bottom, edge = edges[-1]
        left, right = edge.span(1)
        top = bottom
        while top and rows[top - 1][left : left + 1] == "┃":
            top -= 1
        # A menu floats over the box, which stays on show. Its title row ends in the key that closes it.
        if screens.cursor_outside(screen, top, bottom) or (
            screen.cursor is None and any(re.search(r"\w {8,}esc( {2}|$)", row) for row in rows[:top])
        ):
            return Reading(WAITING)
        draft = "\n".join(row[left + 1 : right].strip() for row in rows[top : bottom - 1]).strip()
        working = re.search(r"esc (again to )?interrupt", "\n".join(rows[bottom:]))
        return Reading(WORKING if working else IDLE, "" if re.match(r'Ask anything(…|\.{3}) "', draft) else draft)

    def reported(self) -> Reading | None:
        return notes.reported_by_extension(self.task, self.record)
