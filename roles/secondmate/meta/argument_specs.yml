---
argument_specs:
  main:
    short_description: Set up a secondmate
    version_added: 0.1.0
    author: The bosun.crew maintainers
    description:
      - Runs on the parent's host, as the other roles do, and delegates M(bosun.crew.secondmate_home) to the
        secondmate's. Afterwards those roles reach the secondmate by its id in the parent's home, wherever it lives.
      - The last step's result is left in C(crew_result).
    options:
      crew_home:
        description: The parent's home. By default the host's E(FM_HOME).
        type: str
      crew_task:
        description: The secondmate's id.
        type: raw
        required: true
      crew_secondmate_home:
        description: Its home, on its own host. Required the first time.
        type: str
      crew_secondmate_host:
        description: Its host, as the inventory or your ssh configuration names it. By default the parent's.
        type: str
      crew_projects:
        description: Paths, names or URLs of the projects that it gets a clone of.
        type: list
        elements: str
      crew_charter:
        description: Its standing instructions.
        type: raw
      crew_charter_file:
        description: A file on the controller, in place of O(crew_charter).
        type: str
      crew_summary:
        description: One line about it, for the registry.
        type: str
      crew_scope:
        description: The work that belongs to it, for the registry.
        type: str
      crew_harness:
        description: The agent program, such as V(claude), V(codex) or V(shell). By default the one in
          C(config/crew-harness).
        type: str
      crew_command:
        description: A command line to run in place of a harness.
        type: raw
      crew_backend:
        description: The terminal program, by default V(tmux). V(zellij), V(herdr), V(cmux) and V(orca) were checked
          against their documentation, and not against the running programs.
        type: str
      crew_model:
        description: The model, as the harness names it.
        type: str
      crew_effort:
        description: The level of reasoning effort, as the harness names it.
        type: str
      crew_env:
        description: Variables for the agent.
        type: dict
      crew_bypass_permissions:
        description: Turn the agent's permission checks off.
        type: bool
      crew_watch:
        description: Start the home's watcher if none runs.
        type: bool
        default: true
      crew_grace:
        description: Seconds before an unread steer is rung again. By default E(FM_TASK_INBOX_GRACE_SECS), or 90.
        type: float
      crew_attempts:
        description: Rings after which an unread steer is escalated. By default E(FM_TASK_INBOX_RING_MAX), or 3.
        type: int
    examples: |
      - name: Set up a secondmate for the manual
        ansible.builtin.import_role:
          name: bosun.crew.secondmate
        vars:
          crew_home: ~/crew
          crew_task: docs
          crew_secondmate_home: ~/docs-crew
          crew_projects: [~/src/app]
          crew_harness: claude
          crew_charter: Keep the manual true to the code.
