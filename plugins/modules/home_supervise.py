#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: home_supervise
short_description: Make one pass of the watcher over a home
version_added: 0.1.0
description:
  - Rings the doorbells that are due, escalates steers that stay unread, and brings in the replies and wakes of
    secondmates, each once. With no task named, it attends to every task of the home.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common
  - bosun.crew._common.tasks
  - bosun.crew._common.ladder
options:
  clear_wakes:
    description: Clear the wakes that were there before this pass.
    type: bool
    default: false
attributes:
  idempotent:
    support: partial
    details: Until the next step of a ladder is due.
"""

EXAMPLES = r"""
- name: Ring what is due, and collect the wakes
  bosun.crew.home_supervise:
    home: ~/crew
  register: supervised

- name: Clear the wakes once they have been dealt with
  bosun.crew.home_supervise:
    home: ~/crew
    clear_wakes: true
"""

RETURN = r"""
tasks:
  description: A row for each task.
  returned: unless the whole call failed
  type: list
  elements: dict
  contains:
    rung:
      description: Whether the doorbell was rung.
      returned: success
      type: bool
    outcome:
      description: As M(bosun.crew.doorbell_ring) gives it.
      returned: success
      type: str
    escalated:
      description: Whether this pass escalated a steer.
      returned: success
      type: bool
    dnd:
      description: Whether do-not-disturb is on.
      returned: success
      type: bool
    relayed:
      description: Whether anything was brought in from a secondmate.
      returned: when it was
      type: bool
wakes:
  description: The wakes that have not been cleared, each with C(seq), C(epoch), C(kind), C(key) and C(payload).
  returned: success
  type: list
  elements: dict
summary:
  description: A short line for each task and each wake.
  returned: unless the whole call failed
  type: list
  elements: str
actions:
  description: Each change that was made, or in check mode would be.
  returned: unless the whole call failed
  type: list
  elements: str
"""

from ..module_utils._module import LADDER, TASKS, Interface

INTERFACE = Interface(
    "home_supervise",
    TASKS,
    LADDER,
    {
        "clear_wakes": {"type": "bool", "default": False},
    },
)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
