#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: agent_launch
short_description: See to it that a task has one running agent
version_added: 0.1.0
description:
  - Writes the task's brief and starts its agent in a new terminal, in the worktree that
    M(bosun.crew.worktree_acquire) gave it. It succeeds only if the agent really started.
  - A second agent never starts in a worktree whose first may be alive.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common
  - bosun.crew._common.tasks
  - bosun.crew._common.after
  - bosun.crew._common.agent
  - bosun.crew._common.backend
  - bosun.crew._common.watch
  - bosun.crew._common.ladder
options:
  state:
    description:
      - V(started) leaves a live agent alone, and relaunches a dead one unless its last status is C(done) or C(failed).
      - V(restarted) always relaunches it, in the worktree as it stands, and resumes the conversation where the harness
        can.
      - V(checked) only looks for bad input, such as a missing program, so that no worktree is made for it.
    type: str
    choices: [checked, started, restarted]
    default: started
  brief:
    description:
      - The agent's instructions, by default any that were written to C(data/<id>/brief.md) beforehand. The sections on
        delivery, its inbox and its status are added.
    type: raw
  brief_file:
    description: A file on the controller, of up to 16 MiB, in place of O(brief).
    type: str
  kind:
    description: A V(ship), the default, delivers commits, and a V(scout) delivers C(data/<id>/report.md).
    type: str
    choices: [ship, scout]
  mode:
    description: How a ship delivers its commits. By default the mode that its brief states, or V(local-only).
    type: str
    choices: [local-only, direct-PR, no-mistakes]
attributes:
  idempotent:
    support: partial
    details: Except with O(state=restarted).
"""

EXAMPLES = r"""
- name: Start Claude Code on a task that has its worktree
  bosun.crew.agent_launch:
    home: ~/crew
    task: fix-login
    harness: claude
    brief: Find out why the login test fails, and mend it.

- name: Start any command as an agent
  bosun.crew.agent_launch:
    home: ~/crew
    task: build
    command: tail -f "$FM_TASK_BRIEF"

- name: Acquire a worktree
  bosun.crew.worktree_acquire:
    home: ~/crew
    task: lint
    project: ~/src/app
  register: acquired

- name: Start its agent, in a way that check mode can foresee before the worktree exists
  bosun.crew.agent_launch:
    home: ~/crew
    task: lint
    harness: shell
    after: "{{ acquired.tasks }}"

- name: Restart an agent where it left off
  bosun.crew.agent_launch:
    home: ~/crew
    task: fix-login
    state: restarted
"""

RETURN = r"""
tasks:
  description: A row for each task.
  returned: unless the whole call failed
  type: list
  elements: dict
  contains:
    worktree:
      description: Where the agent works.
      returned: unless O(state=checked)
      type: str
    project:
      description: The path of the project's clone.
      returned: unless O(state=checked)
      type: str
    harness:
      description: The agent program, or the name of the command.
      returned: unless O(state=checked)
      type: str
    window:
      description: The terminal's address. In check mode it is empty for a new one.
      returned: unless O(state=checked)
      type: str
    waiting:
      description: Whether the agent shows a dialog that a person must answer.
      returned: when an agent was started
      type: bool
summary:
  description: A short line for each task.
  returned: unless the whole call failed
  type: list
  elements: str
actions:
  description: Each change that was made, or in check mode would be.
  returned: unless the whole call failed
  type: list
  elements: str
"""

from ..module_utils._module import AFTER, AGENT, BACKEND, LADDER, TASKS, WATCH, Interface

INTERFACE = Interface(
    "agent_launch",
    TASKS,
    AFTER,
    AGENT,
    BACKEND,
    WATCH,
    LADDER,
    {
        "state": {"type": "str", "choices": ["checked", "started", "restarted"], "default": "started"},
        "brief": {"type": "raw"},
        "brief_file": {"type": "str"},
        "kind": {"type": "str", "choices": ["ship", "scout"]},
        "mode": {"type": "str", "choices": ["local-only", "direct-PR", "no-mistakes"]},
    },
)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
