#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: salvage_restore
short_description: Bring back a task that was torn down
version_added: 0.1.0
description:
  - Puts back the worktree, the branch, the inbox and the record as they were, ready for M(bosun.crew.agent_launch). It
    never overwrites, and the salvage stays until it is purged.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common
  - bosun.crew._common.tasks
  - bosun.crew._common.after
options:
  salvage:
    description: The name of the salvage, as M(bosun.crew.salvage_purge) lists it. By default the task's newest.
    type: str
"""

EXAMPLES = r"""
- name: Undo a teardown
  bosun.crew.salvage_restore:
    home: ~/crew
    task: build
"""

RETURN = r"""
tasks:
  description: A row for each task.
  returned: unless the whole call failed
  type: list
  elements: dict
  contains:
    worktree:
      description: Where the worktree is.
      returned: success
      type: str
    salvage:
      description: The salvage's directory.
      returned: when changed
      type: str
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

from ..module_utils._module import AFTER, TASKS, Interface

INTERFACE = Interface(
    "salvage_restore",
    TASKS,
    AFTER,
    {
        "salvage": {"type": "str"},
    },
)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
