---
argument_specs:
  main:
    short_description: Send a message to agents
    version_added: 0.1.0
    author: The bosun.crew maintainers
    description:
      - Writes the message into each task's inbox with M(bosun.crew.inbox_enqueue), and tells the agent with
        M(bosun.crew.doorbell_ring). Running it again delivers nothing twice.
      - Three things are typed by M(bosun.crew.terminal_input) instead, on every run. They are a O(crew_key), anything
        for a O(crew_endpoint), and a O(crew_message) that is one of the harness's own commands, such as C(/compact).
      - The last step's result is left in C(crew_result).
    options:
      crew_home:
        description: The home on the host. By default the host's E(FM_HOME).
        type: str
      crew_task:
        description: The id of one task. It takes the place of O(crew_tasks).
        type: raw
      crew_tasks:
        description: The tasks, each an id or a mapping with C(id), and perhaps its own C(message) and C(message_id).
        type: list
        elements: raw
      crew_message:
        description: The text. It is templated once, as any variable is. On the command line give it as JSON, since
          Ansible cuts C(-e NAME=VALUE) at the first space.
        type: raw
      crew_message_file:
        description: A file on the controller, in place of O(crew_message). It is sent byte for byte, and never typed.
        type: str
      crew_message_id:
        description: Your name for this steer. Required, except with O(crew_key) or O(crew_endpoint).
        type: str
      crew_resolve_keys:
        description: Open decisions that this steer answers.
        type: list
        elements: str
      crew_wait:
        description: Seconds to wait for the agents to acknowledge.
        type: float
      crew_key:
        description: A key to press in place of a message, V(Enter), V(Escape) or V(C-c).
        type: str
      crew_endpoint:
        description: A tmux window as C(SESSION:WINDOW), in place of a task.
        type: str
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
      - name: Steer an agent
        ansible.builtin.import_role:
          name: bosun.crew.steer
        vars:
          crew_home: ~/crew
          crew_task: fix-login
          crew_message_id: regression-test
          crew_message: Add a regression test too.

      - name: Interrupt an agent
        ansible.builtin.import_role:
          name: bosun.crew.steer
        vars:
          crew_home: ~/crew
          crew_task: build
          crew_key: Escape
