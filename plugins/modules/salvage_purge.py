#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: salvage_purge
short_description: List salvage, or delete it for good
version_added: 0.1.0
description:
  - Deletes the salvage of the named tasks, or that which is old enough. With neither, it only lists what is held.
  - Nothing else in the collection destroys work, and no salvage expires by itself.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common
  - bosun.crew._common.tasks
options:
  older_than:
    description: Only salvage of at least this age, as a number with C(s), C(m), C(h), C(d) or C(w).
    type: str
  salvage:
    description: Only the salvage of this name. It needs O(task).
    type: str
"""

EXAMPLES = r"""
- name: List what is held
  bosun.crew.salvage_purge:
    home: ~/crew
  register: salvage

- name: Delete what is a month old
  bosun.crew.salvage_purge:
    home: ~/crew
    older_than: 30d

- name: Delete all the salvage of one task
  bosun.crew.salvage_purge:
    home: ~/crew
    task: audit
"""

RETURN = r"""
tasks:
  description: A row for each task.
  returned: unless the whole call failed
  type: list
  elements: dict
  contains:
    purged:
      description: The directories that were deleted.
      returned: success
      type: list
      elements: str
held:
  description: What is left. Each has C(id), C(name), C(path), C(created), C(age) in seconds, and C(bytes).
  returned: success
  type: list
  elements: dict
summary:
  description: A short line for each task, or when listing, for each salvage.
  returned: unless the whole call failed
  type: list
  elements: str
actions:
  description: Each change that was made, or in check mode would be.
  returned: unless the whole call failed
  type: list
  elements: str
"""

from ..module_utils._module import TASKS, Interface

INTERFACE = Interface(
    "salvage_purge",
    TASKS,
    {
        "older_than": {"type": "str"},
        "salvage": {"type": "str"},
    },
)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
