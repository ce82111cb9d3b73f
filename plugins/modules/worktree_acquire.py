#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: worktree_acquire
short_description: Give a task its own git worktree
version_added: 0.1.0
description:
  - Makes the home if need be, fetches the project, and gives the task a worktree at the tip of its base. With plain git
    that is on a new branch, C(fm/<id>). The project's own checkout is not touched.
  - A task that has its worktree keeps it as it is. The same id with another project is refused.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common
  - bosun.crew._common.tasks
  - bosun.crew._common.after
  - bosun.crew._common.backend
options:
  project:
    description:
      - A path on the target, a name under the home's C(projects/), or a URL, which is cloned there once. Required for a
        task that has no worktree yet.
    type: str
  base:
    description: The branch, tag or commit to start from. By default the remote's default branch.
    type: str
  provider:
    description:
      - What makes the worktree. By default the command in the home's C(config/worktree-acquire/<project>) if there is
        one, then Treehouse if it is installed, then plain git. V(orca) goes only with that O(backend).
    type: str
    choices: [git, project-command, treehouse, orca]
  timeout:
    description: Seconds that the provider may take.
    type: float
    default: 60
  fetch:
    description: Fetch first. Without it the base is where it was last seen, and the remote need not be reachable.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Give a task a worktree
  bosun.crew.worktree_acquire:
    home: ~/crew
    task: fix-login
    project: ~/src/app

- name: Give several tasks theirs, with one fetch
  bosun.crew.worktree_acquire:
    home: ~/crew
    project: ~/src/app
    tasks:
      - audit
      - id: build
        base: main
"""

RETURN = r"""
tasks:
  description: A row for each task.
  returned: unless the whole call failed
  type: list
  elements: dict
  contains:
    worktree:
      description: Its path. In check mode it is empty if only the provider can tell.
      returned: success
      type: str
    project:
      description: The path of the project's clone.
      returned: success
      type: str
    provider:
      description: What made the worktree.
      returned: success
      type: str
    branch:
      description: The task's branch.
      returned: success
      type: str
    base_commit:
      description: The commit that the task started from.
      returned: success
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

from ..module_utils._module import AFTER, BACKEND, TASKS, Interface

INTERFACE = Interface(
    "worktree_acquire",
    TASKS,
    AFTER,
    BACKEND,
    {
        "project": {"type": "str"},
        "base": {"type": "str"},
        "provider": {"type": "str", "choices": ["git", "project-command", "treehouse", "orca"]},
        "timeout": {"type": "float", "default": 60},
        "fetch": {"type": "bool", "default": True},
    },
)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
