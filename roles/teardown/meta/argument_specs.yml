---
argument_specs:
  main:
    short_description: Remove tasks whose work is safe
    version_added: 0.1.0
    author: The bosun.crew maintainers
    description:
      - Runs M(bosun.crew.guarded_teardown), which refuses uncommitted or unlanded work. A refusal stops no other task,
        and fails the run. Its result is left in C(crew_result).
    options:
      crew_home:
        description: The home on the host. By default the host's E(FM_HOME).
        type: str
      crew_task:
        description: The id of one task. It takes the place of O(crew_tasks).
        type: raw
      crew_tasks:
        description: The tasks, each an id or a mapping with C(id). The list that spawned them will do.
        type: list
        elements: raw
      crew_force:
        description: Go on in spite of unsaved work, which is salvaged.
        type: bool
        default: false
      crew_rebuildable:
        description: Names of more ignored directories that need no salvage.
        type: list
        elements: str
    examples: |
      - name: Tear down two tasks
        ansible.builtin.import_role:
          name: bosun.crew.teardown
        vars:
          crew_home: ~/crew
          crew_tasks: [fix-login, build]
