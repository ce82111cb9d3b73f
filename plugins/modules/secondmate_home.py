#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: secondmate_home
short_description: Make a secondmate's home and start its agent
version_added: 0.1.0
description:
  - Runs on the secondmate's host. It makes the folders, the markers and the charter, writes the inherited
    configuration, and clones the projects. The agent starts in that home, with C(bosun) on its E(PATH) and its own
    E(FM_HOME).
  - Both homes come from the plan of M(bosun.crew.secondmate_entry), so O(home) has no effect here.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common
  - bosun.crew._common.agent
  - bosun.crew._common.backend
  - bosun.crew._common.watch
  - bosun.crew._common.ladder
options:
  after:
    description: The C(tasks) that M(bosun.crew.secondmate_entry) returned when it planned this secondmate.
    type: list
    elements: dict
    required: true
  charter:
    description: The secondmate's standing instructions. How to run its crew and how to reply are added.
    type: raw
  charter_file:
    description: A file on the controller, of up to 16 MiB, in place of O(charter).
    type: str
"""

EXAMPLES = r"""
- name: Plan a secondmate
  bosun.crew.secondmate_entry:
    home: ~/crew
    task: docs
    state: planned
    path: ~/docs-crew
    projects: [~/src/app]
  register: planned

- name: Make its home and start its agent
  bosun.crew.secondmate_home:
    after: "{{ planned.tasks }}"
    harness: claude
    charter: Keep the manual true to the code.
  register: made

- name: Register it with its parent
  bosun.crew.secondmate_entry:
    home: ~/crew
    task: docs
    after: "{{ made.tasks }}"
    scope: documentation
"""

RETURN = r"""
tasks:
  description: A row for each task.
  returned: unless the whole call failed
  type: list
  elements: dict
  contains:
    home:
      description: The real path of its home.
      returned: success
      type: str
    worktree:
      description: The same path, as where its agent works.
      returned: success
      type: str
    project:
      description: The same path again, as its record has it.
      returned: success
      type: str
    waiting:
      description: Whether the agent shows a dialog that a person must answer.
      returned: when an agent was started
      type: bool
    projects:
      description: The names of its clones.
      returned: success
      type: list
      elements: str
    harness:
      description: Its agent program.
      returned: success
      type: str
    window:
      description: Its terminal's address.
      returned: success
      type: str
    far_command:
      description: The command line that runs C(bosun) on its host.
      returned: success
      type: list
      elements: str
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

from ..module_utils._module import AGENT, BACKEND, LADDER, WATCH, Interface

INTERFACE = Interface(
    "secondmate_home",
    AGENT,
    BACKEND,
    WATCH,
    LADDER,
    {
        "after": {"type": "list", "elements": "dict", "required": True},
        "charter": {"type": "raw"},
        "charter_file": {"type": "str"},
    },
)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
