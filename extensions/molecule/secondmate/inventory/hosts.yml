---
all:
  hosts:
    localhost:
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
      crew_home: "{{ local_world }}/home"
      crew_task: mate
    far:
      ansible_python_interpreter: "{{ remote_world }}/python/bin/python3"
