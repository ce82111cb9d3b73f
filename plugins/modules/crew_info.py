#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: crew_info
short_description: Report how each task stands, and which need a person
version_added: 0.1.0
description:
  - Describes the named tasks, or all those of the home, with those that need a person first. It never asks a git
    remote, and a broken record is one marked row, not a failure.
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common.read_only
  - bosun.crew._common
  - bosun.crew._common.tasks
"""

EXAMPLES = r"""
- name: Look at the crew
  bosun.crew.crew_info:
    home: ~/crew
  register: crew

- name: Say who needs a person
  ansible.builtin.debug:
    msg: "{{ crew.tasks | selectattr('needs') | map(attribute='id') }}"
"""

RETURN = r"""
tasks:
  description: A row for each task.
  returned: unless the whole call failed
  type: list
  elements: dict
  contains:
    agent:
      description: One of V(working), V(idle), V(waiting), V(dead), V(unknown) and V(broken).
      returned: success
      type: str
    detail:
      description: More about that.
      returned: success
      type: str
    needs:
      description: What a person is needed for, one of V(dialog), V(decision), V(escalation), V(broken), V(interrupted),
        V(dead), V(failed), V(unknown) and V(done); or empty.
      returned: success
      type: str
    command:
      description: The arguments of the C(bosun) command that attends to it.
      returned: success
      type: list
      elements: str
    last_status:
      description: The agent's last status line.
      returned: success
      type: str
    decisions:
      description: The open decisions, each with C(key) and C(note).
      returned: success
      type: list
      elements: dict
    unread:
      description: The unread steers, each with C(record) and C(age) in seconds.
      returned: success
      type: list
      elements: dict
    attempts:
      description: How many attempts of the ladder are spent.
      returned: success
      type: int
    escalated:
      description: Whether the oldest unread steer has been escalated.
      returned: success
      type: bool
    escalations:
      description: The wakes about this task.
      returned: success
      type: list
      elements: str
    dnd:
      description: Whether do-not-disturb is on.
      returned: success
      type: bool
    pending_replies:
      description: What a secondmate has yet to answer, each with C(corr), C(age) and C(note).
      returned: success
      type: list
      elements: dict
    kind:
      description: V(ship), V(scout) or V(secondmate).
      returned: success
      type: str
    harness:
      description: The agent program.
      returned: success
      type: str
    window:
      description: The terminal's address.
      returned: success
      type: str
    host:
      description: The host of a remote secondmate, or empty.
      returned: for a task that has been launched
      type: str
    project:
      description: The path of the project's clone.
      returned: success
      type: str
    worktree:
      description: The worktree's path.
      returned: success
      type: str
    phase:
      description: V(ready), or the step at which an operation was interrupted.
      returned: success
      type: str
    branch:
      description: The branch that the worktree is on.
      returned: success
      type: str
    ahead:
      description: How many commits its base lacks, or null if that is not known.
      returned: success
      type: int
    uncommitted:
      description: How many paths have uncommitted changes, or null if that is not known.
      returned: success
      type: int
    refusals:
      description: Why M(bosun.crew.guarded_teardown) would refuse, going by local proofs alone.
      returned: with O(task)
      type: list
      elements: dict
home:
  description: The home's real path.
  returned: success
  type: str
watcher:
  description: Whether the home's watcher runs.
  returned: success
  type: bool
wakes:
  description: The wakes that have not been cleared, each with C(seq), C(epoch), C(kind), C(key) and C(payload).
  returned: success
  type: list
  elements: dict
salvage:
  description: How much is held, as C(count) and C(bytes).
  returned: success
  type: dict
summary:
  description: A short line for each task, and one for the home.
  returned: unless the whole call failed
  type: list
  elements: str
"""

from ..module_utils._module import TASKS, Interface

INTERFACE = Interface("crew_info", TASKS)


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
