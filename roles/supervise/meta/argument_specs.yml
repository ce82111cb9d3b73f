---
argument_specs:
  main:
    short_description: Ring what is due and report what needs a person
    version_added: 0.1.0
    author: The bosun.crew maintainers
    description:
      - Makes one pass of the watcher with M(bosun.crew.home_supervise), and prints a line for each task and each wake.
        Its result is left in C(crew_result).
    options:
      crew_home:
        description: The home on the host. By default the host's E(FM_HOME).
        type: str
      crew_clear_wakes:
        description: Clear the wakes that were there before this pass.
        type: bool
        default: false
      crew_grace:
        description: Seconds before an unread steer is rung again. By default E(FM_TASK_INBOX_GRACE_SECS), or 90.
        type: float
      crew_attempts:
        description: Rings after which an unread steer is escalated. By default E(FM_TASK_INBOX_RING_MAX), or 3.
        type: int
    examples: |
      - name: Make one pass
        ansible.builtin.import_role:
          name: bosun.crew.supervise
        vars:
          crew_home: ~/crew
