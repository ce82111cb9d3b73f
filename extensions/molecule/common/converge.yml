---
- name: Spawn a task and steer it
  hosts: crew
  gather_facts: false
  roles:
    - role: bosun.crew.spawn
      crew_harness: shell
    - role: bosun.crew.steer
      crew_message: echo done >work && git add work && git commit -qm Work
      crew_message_id: work
      crew_wait: 30
