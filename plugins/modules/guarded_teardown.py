#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: guarded_teardown
short_description: Remove a task, unless its work would be left behind
version_added: 0.1.0
description:
  - Refuses uncommitted or unlanded work, and says all that it found. Otherwise it stops the agent, checks again, keeps
    what exists nowhere else as salvage, and removes the worktree, the branch, the terminal, the inbox and the record.
  - M(bosun.crew.salvage_restore) undoes it. A task that is already gone is no change.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common
  - bosun.crew._common.tasks
  - bosun.crew._common.after
options:
  force:
    description:
      - Go on in spite of unsaved work, which is salvaged. It does not override a doubt about whose worktree this is.
    type: bool
    default: false
  rebuildable:
    description:
      - Names of ignored directories that need no salvage, beside C(node_modules), virtual environments, caches, and
        those in the home's C(config/rebuildable).
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Tear down the tasks whose work has landed
  bosun.crew.guarded_teardown:
    home: ~/crew
    tasks: [fix-login, audit]

- name: Give up on a task, and keep its work as salvage
  bosun.crew.guarded_teardown:
    home: ~/crew
    task: build
    force: true
    rebuildable: [target]
"""

RETURN = r"""
tasks:
  description: A row for each task.
  returned: unless the whole call failed
  type: list
  elements: dict
  contains:
    refused:
      description: Whether a guard refused.
      returned: when one did
      type: bool
    refusals:
      description: Each has C(reason), C(found), C(hint), C(forceable), and the files, commits or processes as C(items).
      returned: when a guard refused
      type: list
      elements: dict
    landed:
      description: The proof that held, one of V(no-commits), V(ancestor), V(content) and V(remote); or empty.
      returned: when a worktree was removed
      type: str
    overridden:
      description: The reasons that O(force) overrode.
      returned: when a worktree was removed
      type: list
      elements: str
    worktree:
      description: The worktree's path.
      returned: when a worktree was removed
      type: str
    head:
      description: The commit that it was at.
      returned: when a worktree was removed
      type: str
    kept:
      description: The paths that were salvaged.
      returned: when a worktree was removed
      type: list
      elements: str
    dropped:
      description: The rebuildable directories that were not.
      returned: when a worktree was removed
      type: list
      elements: str
    stopped:
      description: The ids of the processes that were ended.
      returned: when a task was removed
      type: list
      elements: int
    salvage:
      description: The salvage's directory.
      returned: when a task was removed
      type: str
    unread_steers:
      description: How many steers were unread.
      returned: when a task was removed
      type: int
    open_decisions:
      description: How many decisions were open.
      returned: when a task was removed
      type: int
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
    "guarded_teardown",
    TASKS,
    AFTER,
    {
        "force": {"type": "bool", "default": False},
        "rebuildable": {"type": "list", "elements": "str"},
    },
)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
