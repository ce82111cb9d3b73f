#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: secondmate_entry
short_description: Plan a secondmate, or enter it in its parent's registry
version_added: 0.1.0
description:
  - The parent's side of setting up a secondmate, before and after M(bosun.crew.secondmate_home). The role
    C(bosun.crew.secondmate) runs the three steps in order.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common
  - bosun.crew._common.after
  - bosun.crew._common.watch
  - bosun.crew._common.ladder
options:
  task:
    description: The secondmate's id.
    type: raw
    required: true
  state:
    description:
      - V(planned) changes nothing. It checks the request, and gathers the configuration and the projects that the
        secondmate inherits.
      - V(registered) writes its line in C(data/secondmates.md), and for one on another host, the route to it. It needs
        the rows of M(bosun.crew.secondmate_home) as O(after).
    type: str
    choices: [planned, registered]
    default: registered
  path:
    description: The secondmate's home, on its own host. Required when it is first planned.
    type: str
  host:
    description: The name of its host, if that is not the parent's. Give it in both states.
    type: str
  ssh:
    description: The command line by which the parent reaches that host without a prompt. By default C(ssh) and O(host).
    type: list
    elements: str
  projects:
    description: Paths, names or URLs of the projects that it gets a clone of.
    type: list
    elements: str
  summary:
    description: One line about it, for the registry.
    type: str
  scope:
    description: The work that belongs to it, for the registry.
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
    inheritance:
      description: What M(bosun.crew.secondmate_home) needs of the parent.
      returned: with O(state=planned)
      type: dict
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

from ..module_utils._module import AFTER, LADDER, WATCH, Interface

INTERFACE = Interface(
    "secondmate_entry",
    AFTER,
    WATCH,
    LADDER,
    {
        "task": {"type": "raw", "required": True},
        "state": {"type": "str", "choices": ["planned", "registered"], "default": "registered"},
        "path": {"type": "str"},
        "host": {"type": "str"},
        "ssh": {"type": "list", "elements": "str"},
        "projects": {"type": "list", "elements": "str"},
        "summary": {"type": "str"},
        "scope": {"type": "str"},
    },
)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
