---
crew:
  hosts:
    localhost:
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
      crew_home: "{{ local_world }}/home"
      crew_project: "{{ local_world }}/app"
      crew_task: t1
      expected_worktree: "{{ local_world }}/app-worktrees/t1"
