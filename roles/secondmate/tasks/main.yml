---
- name: Set up the secondmate
  module_defaults:
    bosun.crew.secondmate_entry:
      home: "{{ crew_home }}"
      task: "{{ crew_task }}"
      path: "{{ crew_secondmate_home }}"
      host: "{{ crew_secondmate_host }}"
      projects: "{{ crew_projects }}"
      summary: "{{ crew_summary }}"
      scope: "{{ crew_scope }}"
      watch: "{{ crew_watch }}"
      grace: "{{ crew_grace }}"
      attempts: "{{ crew_attempts }}"
  block:
    - name: Check the request, and gather what it inherits
      bosun.crew.secondmate_entry:
        state: planned
      register: __crew_secondmate_plan

    - name: Make its home and start its agent
      bosun.crew.secondmate_home:
        after: "{{ __crew_secondmate_plan.tasks }}"
        charter: "{{ crew_charter }}"
        charter_file: "{{ crew_charter_file }}"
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
      delegate_to: "{{ crew_secondmate_host or omit }}"
      register: crew_result

    - name: Register it with its parent
      bosun.crew.secondmate_entry:
        after: "{{ crew_result.tasks }}"
        # The controller's way to the host is the parent's only if the parent is on the controller.
        ssh: "{{ none if 'ssh' in __crew_secondmate_plan else crew_result.ssh | default(none) }}"
      register: crew_result

    - name: Say how it stands
      ansible.builtin.debug:
        msg: "{{ crew_result.summary }}"
