#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: inbox_enqueue
short_description: Put a steer in a task's inbox
version_added: 0.1.0
description:
  - Writes the message, byte for byte, as the next numbered record of the task's inbox.
    M(bosun.crew.doorbell_ring) then tells the agent.
  - The record is the delivery. A failure means that nothing was delivered, except for C(decision-not-closed), which
    says so. The message reaches no log, process list or terminal.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common
  - bosun.crew._common.tasks
  - bosun.crew._common.after
options:
  message_id:
    description:
      - Your name for this steer, on one line of up to 200 characters. The same id again changes nothing, whether the
        record is waiting or handled; with another message it is an error.
    type: str
    required: true
  message:
    description: The text. It is templated once, as any option is.
    type: raw
  src:
    description: A file on the controller, of any bytes up to 16 MiB, in place of O(message).
    type: str
  resolve_keys:
    description: Open decisions that this steer answers. They are checked before it is sent, and closed with it.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Steer an agent
  bosun.crew.inbox_enqueue:
    home: ~/crew
    task: fix-login
    message_id: regression-test
    message: Add a regression test too.

- name: Send one file to several tasks
  bosun.crew.inbox_enqueue:
    home: ~/crew
    tasks: [fix-login, build]
    message_id: review-1
    src: review.md
"""

RETURN = r"""
tasks:
  description: A row for each task.
  returned: unless the whole call failed
  type: list
  elements: dict
  contains:
    record:
      description: The record's name, such as C(001.msg).
      returned: success
      type: str
    path:
      description: Where the record is until it is handled.
      returned: success
      type: str
    message_id:
      description: The steer's id.
      returned: success
      type: str
    delivered:
      description: Whether the inbox has the steer.
      returned: success
      type: bool
    replayed:
      description: Whether it had it already.
      returned: success
      type: bool
    ledger_lines:
      description: How many status lines the task had at delivery.
      returned: success
      type: int
    corr:
      description: The correlation id that the reply will carry.
      returned: for a secondmate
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
    "inbox_enqueue",
    TASKS,
    AFTER,
    {
        "message_id": {"type": "str", "required": True},
        "message": {"type": "raw"},
        "src": {"type": "str"},
        "resolve_keys": {"type": "list", "elements": "str", "no_log": False},
    },
)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
