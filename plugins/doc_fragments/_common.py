"""The documentation of the options that modules share. Their argument specs are in `module_utils/_module.py`."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  home:
    description:
      - The home, on the target. By default the target's E(FM_HOME); with neither, the module refuses.
    type: str
attributes:
  action:
    description: An action plugin reads the controller's files and ships the runtime to the target.
    support: full
  async:
    description: Can run in the background.
    support: full
  check_mode:
    description: Predicts the real run's changes and refusals, and writes nothing.
    support: full
  diff_mode:
    description: Lists each change, one a line.
    support: full
  idempotent:
    description: A second run with the same options changes nothing.
    support: full
requirements:
  - Python 3.9 or newer, git and tmux on the target
  - GitPython, rich, typing_extensions and websocket-client on the controller
notes:
  - A failure has a stable C(reason), the next step as C(hint), and as C(exit_status) 1 if the operation failed, 2 if
    the request was wrong, or 3 if a guard refused.
  - Over ssh every result also has C(ssh), the command line that reaches the host.
"""

    READ_ONLY = r"""
options: {}
attributes:
  check_mode:
    description: Changes nothing in a home, so check mode makes no difference.
  diff_mode:
    description: Changes nothing in a home, so there is no diff.
    support: N/A
"""

    TASKS = r"""
options:
  task:
    description:
      - The task's id, of up to 64 letters, digits, C(.), C(_) and C(-). Quote one that YAML would read as a number.
    type: raw
  tasks:
    description:
      - Many tasks, in place of O(task), and much faster than a loop. An entry is an id, or a mapping with C(id) and
        any of C(project), C(base), C(provider), C(brief), C(brief_file), C(harness), C(command), C(kind), C(mode),
        C(backend), C(model), C(effort), C(env), C(bypass_permissions), C(message) and C(message_id).
      - A key overrides the option of that name. A module ignores those that it does not need, so one list can serve a
        whole play.
    type: list
    elements: raw
notes:
  - Each task has a row in C(tasks), with its C(id), C(changed), C(failed), C(summary), C(actions) and C(warnings).
    One task's failure stops no other, and fails the module. With one task, its row's keys are at the top level too.
"""

    AFTER = r"""
options:
  after:
    description:
      - The C(tasks) that the step before this one returned. A row that failed or was typed is passed on untouched,
        and check mode learns from the others what that step would have done.
    type: list
    elements: dict
"""

    LADDER = r"""
options:
  grace:
    description:
      - Seconds before an unread steer is rung again. By default E(FM_TASK_INBOX_GRACE_SECS), or 90.
    type: float
  attempts:
    description:
      - Rings after which an unread steer is escalated to a person. By default E(FM_TASK_INBOX_RING_MAX), or 3.
    type: int
"""

    WATCH = r"""
options:
  watch:
    description:
      - Start the home's watcher if none runs. It outlives the play, rings again for unread steers, and leaves when the
        home has no tasks. It keeps the O(grace) and O(attempts) of whoever started it.
    type: bool
    default: true
"""

    BACKEND = r"""
options:
  backend:
    description:
      - The terminal program. By default E(FM_BACKEND), then the home's C(config/backend), then V(tmux).
      - V(zellij), V(herdr), V(cmux) and V(orca) were checked against their documentation, and not against the running
        programs.
    type: str
    choices: [tmux, zellij, herdr, cmux, orca]
"""

    AGENT = r"""
options:
  harness:
    description:
      - The agent program. By default that of the last launch, or else the one in the home's C(config/crew-harness).
      - V(shell) is built in and needs no account. It runs its brief, then each steer, as a shell script.
      - V(grok), V(cursor), V(kimi) and V(muse) have not been run.
    type: str
    choices: [claude, codex, opencode, pi, grok, cursor, kimi, muse, shell]
  command:
    description:
      - A command line to run in place of a O(harness), with nothing appended. It finds its brief's path in
        E(FM_TASK_BRIEF) and its inbox in E(FM_TASK_INBOX).
    type: raw
  model:
    description: The model, as the harness names it.
    type: str
  effort:
    description: The level of reasoning effort, as the harness names it.
    type: str
  env:
    description:
      - Variables for the agent, beside those of the module's own environment. They are not recorded, so give them
        again for a relaunch.
    type: dict
  bypass_permissions:
    description: Turn the agent's permission checks off. Unless a launch has asked for this, they stay as configured.
    type: bool
"""
