---
crew:
  hosts:
    far:
      ansible_python_interpreter: "{{ remote_world }}/python/bin/python3"
      crew_home: "{{ remote_world }}/home"
      crew_project: "{{ remote_world }}/app"
      crew_task: t1
      expected_worktree: "{{ remote_world }}/home/worktrees/t1"
