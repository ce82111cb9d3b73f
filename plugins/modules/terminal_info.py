#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: terminal_info
short_description: Read an agent's screen
version_added: 0.1.0
description:
  - Returns what the task's terminal shows, as plain text, and the command that attaches a person to it.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common.read_only
  - bosun.crew._common
  - bosun.crew._common.tasks
options:
  lines:
    description: How many lines of history to include above the screen.
    type: int
    default: 0
  inside:
    description: The value of E(TMUX) where the command for attaching will be run, if that is inside tmux.
    type: str
"""

EXAMPLES = r"""
- name: Read an agent's screen
  bosun.crew.terminal_info:
    home: ~/crew
    task: fix-login
    lines: 200
  register: terminal
"""

RETURN = r"""
tasks:
  description: A row for each task.
  returned: unless the whole call failed
  type: list
  elements: dict
  contains:
    screen:
      description: The text, without colours or other escapes.
      returned: success
      type: str
    window:
      description: The terminal's address.
      returned: success
      type: str
    attach:
      description: The command that attaches to it. Empty if the backend has none.
      returned: success
      type: list
      elements: str
    ssh_route:
      description: The command line that reaches its host from the home's.
      returned: for a remote secondmate
      type: list
      elements: str
summary:
  description: A short line for each task.
  returned: unless the whole call failed
  type: list
  elements: str
"""

from ..module_utils._module import TASKS, Interface

INTERFACE = Interface(
    "terminal_info",
    TASKS,
    {
        "lines": {"type": "int", "default": 0},
        "inside": {"type": "str"},
    },
)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
