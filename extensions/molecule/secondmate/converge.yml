---
- name: Set up a secondmate on another host, and have it spawn a task
  hosts: localhost
  gather_facts: false
  # A watcher would bring the reply in before the verification can.
  vars:
    crew_watch: false
  roles:
    - role: bosun.crew.secondmate
      crew_secondmate_host: far
      crew_secondmate_home: ~/mate
      crew_projects:
        - "{{ local_world }}/app"
      crew_harness: shell
    - role: bosun.crew.steer
      crew_message_id: delegate
      crew_wait: 60
      # The first line takes the marker that comes before every steer to a secondmate.
      crew_message: |
        # Spawn a child, and say so.
        bosun spawn child --project app --command cat --no-watch && echo "done: spawned a child" >>"$FM_TASK_STATUS"
