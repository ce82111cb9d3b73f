---
argument_specs:
  main:
    short_description: Give each task a worktree and a running agent
    version_added: 0.1.0
    author: The bosun.crew maintainers
    description:
      - Checks the request, then runs M(bosun.crew.worktree_acquire) and M(bosun.crew.agent_launch), whose options say
        more. A task that fails stops no other, and fails the run at the end.
      - Running it again leaves live agents alone and relaunches dead ones that have not finished, so after a reboot the
        same play brings the crew back.
      - The last step's result is left in C(crew_result).
    options:
      crew_home:
        description: The home on the host. By default the host's E(FM_HOME).
        type: str
      crew_task:
        description: The id of one task. If O(crew_tasks) has an entry with this id, only that entry is used.
        type: raw
      crew_tasks:
        description: The tasks. An entry is an id, or a mapping with C(id) and any of C(project), C(base), C(provider),
          C(brief), C(brief_file), C(kind), C(mode), C(harness), C(command), C(backend), C(model), C(effort), C(env) and
          C(bypass_permissions). The variable of the same name is each key's default.
        type: list
        elements: raw
      crew_project:
        description: A path on the host, a name under the home's C(projects/), or a URL.
        type: str
      crew_base:
        description: The branch, tag or commit to start from. By default the remote's default branch.
        type: str
      crew_provider:
        description: What makes the worktree, V(git), V(project-command) or V(treehouse). By default the last two are
          used where they are set up.
        type: str
      crew_timeout:
        description: Seconds that the provider may take.
        type: float
        default: 60
      crew_fetch:
        description: Fetch first.
        type: bool
        default: true
      crew_brief:
        description: The agent's instructions.
        type: raw
      crew_brief_file:
        description: A file on the controller, in place of O(crew_brief).
        type: str
      crew_kind:
        description: A V(ship), the default, delivers commits, and a V(scout) a report.
        type: str
      crew_mode:
        description: How a ship delivers its commits. By default the mode that its brief states, or V(local-only).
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
      crew_relaunch:
        description: Restart agents that are alive too.
        type: bool
        default: false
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
      - name: Spawn two tasks
        ansible.builtin.import_role:
          name: bosun.crew.spawn
        vars:
          crew_home: ~/crew
          crew_project: ~/src/app
          crew_harness: claude
          crew_tasks:
            - id: fix-login
              brief: Find out why the login test fails, and mend it.
            - id: build
              command: tail -f "$FM_TASK_BRIEF"
