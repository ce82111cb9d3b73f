---
argument_specs:
  main:
    short_description: Show how each task stands
    version_added: 0.1.0
    author: The bosun.crew maintainers
    description:
      - Runs M(bosun.crew.crew_info), and prints a line for each task of the home, with those that need a person first.
        Its result is left in C(crew_result).
    options:
      crew_home:
        description: The home on the host. By default the host's E(FM_HOME).
        type: str
      crew_task:
        description: The id of the one task to describe.
        type: raw
    examples: |
      - name: Show the crew
        ansible.builtin.import_role:
          name: bosun.crew.status
        vars:
          crew_home: ~/crew
