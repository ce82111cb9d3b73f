---
- name: Spawn
  module_defaults:
    bosun.crew.agent_launch:
      home: "{{ crew_home }}"
      tasks: "{{ __crew_spawn_tasks }}"
      brief: "{{ crew_brief }}"
      brief_file: "{{ crew_brief_file }}"
      kind: "{{ crew_kind }}"
      mode: "{{ crew_mode }}"
      harness: "{{ crew_harness if crew_command is none else none }}"
      command: "{{ crew_command }}"
      backend: "{{ crew_backend }}"
      model: "{{ crew_model }}"
      effort: "{{ crew_effort }}"
      env: "{{ crew_env }}"
      bypass_permissions: "{{ crew_bypass_permissions }}"
      watch: "{{ crew_watch }}"
      grace: "{{ crew_grace }}"
      attempts: "{{ crew_attempts }}"
  block:
    # A task's own failure is carried along in its row, so that the others go on; the last step fails the run.
    - name: Check the request
      bosun.crew.agent_launch:
        state: checked
      register: crew_result
      failed_when: crew_result is failed and 'tasks' not in crew_result

    - name: Acquire the worktrees
      bosun.crew.worktree_acquire:
        home: "{{ crew_home }}"
        tasks: "{{ __crew_spawn_tasks }}"
        after: "{{ crew_result.tasks }}"
        project: "{{ crew_project }}"
        base: "{{ crew_base }}"
        provider: "{{ crew_provider }}"
        backend: "{{ crew_backend }}"
        timeout: "{{ crew_timeout }}"
        fetch: "{{ crew_fetch }}"
      register: crew_result
      failed_when: crew_result is failed and 'tasks' not in crew_result

    - name: Start the agents
      bosun.crew.agent_launch:
        state: "{{ 'restarted' if crew_relaunch | bool else 'started' }}"
        after: "{{ crew_result.tasks }}"
      register: crew_result
  always:
    - name: Say how each task stands
      ansible.builtin.debug:
        msg: "{{ crew_result.summary }}"
      when: "'summary' in crew_result"
