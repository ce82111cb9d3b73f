#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: doorbell_ring
short_description: Tell an agent that its inbox has unread steers
version_added: 0.1.0
description:
  - Rings for a record that has not been announced, or whose grace has passed, and escalates to a person when the
    attempts are spent or the agent is dead. The doorbell is one constant line, and never carries the message.
  - It is not rung over a person's draft or a dialog. That is a warning, not a failure, since the steer stays in the
    inbox. With no task named, it attends to every task of the home.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common
  - bosun.crew._common.tasks
  - bosun.crew._common.after
  - bosun.crew._common.watch
  - bosun.crew._common.ladder
options:
  force:
    description: Ring for unread steers even if no ring is due.
    type: bool
    default: false
  dnd:
    description: Turn do-not-disturb on or off. While it is on, the task's doorbells are held, but never its records.
    type: bool
  wait:
    description: Seconds to wait for the agent to acknowledge. Running out is a warning, as the steer is still queued.
    type: float
attributes:
  idempotent:
    support: partial
    details: Except with O(force), or once the next step of the ladder is due.
"""

EXAMPLES = r"""
- name: Ring for whatever is due in the home
  bosun.crew.doorbell_ring:
    home: ~/crew

- name: Hold a task's doorbells while a person works with its agent
  bosun.crew.doorbell_ring:
    home: ~/crew
    task: build
    dnd: true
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
      description: One of V(rung), V(not-due), V(held), V(skipped) and V(failed).
      returned: success
      type: str
    reason:
      description: Why it was not rung, such as V(busy), V(dnd) or V(dead).
      returned: when a ring was due
      type: str
    escalated:
      description: Whether this call woke a person.
      returned: success
      type: bool
    dnd:
      description: Whether do-not-disturb is on.
      returned: success
      type: bool
    acknowledged:
      description: Whether the agent acknowledged in time.
      returned: with O(wait)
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

from ..module_utils._module import AFTER, LADDER, TASKS, WATCH, Interface

INTERFACE = Interface(
    "doorbell_ring",
    TASKS,
    AFTER,
    WATCH,
    LADDER,
    {
        "force": {"type": "bool", "default": False},
        "dnd": {"type": "bool"},
        "wait": {"type": "float"},
    },
)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
