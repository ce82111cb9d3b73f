---
argument_specs:
  main:
    short_description: Bring back tasks that were torn down
    version_added: 0.1.0
    author: The bosun.crew maintainers
    description:
      - Runs M(bosun.crew.salvage_restore). Its result is left in C(crew_result). The role C(bosun.crew.spawn) then
        starts the agents again, given C(crew_relaunch=true).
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
      crew_salvage:
        description: The name of the salvage. By default the task's newest.
        type: str
    examples: |
      - name: Undo a teardown
        ansible.builtin.import_role:
          name: bosun.crew.restore
        vars:
          crew_home: ~/crew
          crew_task: fix-login
