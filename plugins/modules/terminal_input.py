#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: terminal_input
short_description: Type a key or a command into an agent's terminal
version_added: 0.1.0
description:
  - For what must be typed, such as Escape or a harness's own C(/compact). Nothing is recorded or acknowledged, so send
    messages with M(bosun.crew.inbox_enqueue). Text is never typed over a person's draft or into a dialog.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common
  - bosun.crew._common.tasks
  - bosun.crew._common.after
options:
  endpoint:
    description: A tmux window as C(SESSION:WINDOW), in place of a task.
    type: str
  key:
    description: The key to press.
    type: str
    choices: [Enter, Escape, C-c]
  text:
    description: Text of up to 64 KiB to type in place of a O(key), followed by Enter.
    type: raw
  only_if_command:
    description:
      - Type the O(text) only for a task whose harness would take it as a command, such as C(/compact) or Codex's
        C($skill). C(/etc/hosts is wrong) is not one.
    type: bool
    default: false
  resolve_keys:
    description: The decisions that the text was meant to answer. Typed input cannot, so if there are any it is refused.
    type: list
    elements: str
attributes:
  idempotent:
    support: none
    details: Every run types again.
"""

EXAMPLES = r"""
- name: Interrupt an agent
  bosun.crew.terminal_input:
    home: ~/crew
    task: build
    key: Escape

- name: Have an agent compact its conversation, if its harness has such commands
  bosun.crew.terminal_input:
    home: ~/crew
    task: fix-login
    text: /compact
    only_if_command: true
"""

RETURN = r"""
tasks:
  description: A row for each task.
  returned: unless the whole call failed
  type: list
  elements: dict
  contains:
    typed:
      description: Whether anything was typed.
      returned: success
      type: bool
    corr:
      description: The correlation id that the reply will carry.
      returned: for text to a secondmate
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
    "terminal_input",
    TASKS,
    AFTER,
    {
        "endpoint": {"type": "str"},
        "key": {"type": "str", "choices": ["Enter", "Escape", "C-c"], "no_log": False},
        "text": {"type": "raw"},
        "only_if_command": {"type": "bool", "default": False},
        "resolve_keys": {"type": "list", "elements": "str", "no_log": False},
    },
)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
