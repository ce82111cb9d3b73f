---
- name: Tear the task down, first too early and then in time
  hosts: crew
  gather_facts: false
  tasks:
    - name: Try before the work has landed
      bosun.crew.guarded_teardown:
        home: "{{ crew_home }}"
        task: "{{ crew_task }}"
      register: early
      failed_when: early.reason != 'unlanded-commits'

    - name: Land the work
      ansible.builtin.command:  # noqa: command-instead-of-module The git module does not push.
        cmd: git push origin fm/{{ crew_task }}:main
        chdir: "{{ crew_project }}"
      changed_when: true

    - name: Tear it down
      ansible.builtin.import_role:
        name: bosun.crew.teardown

    - name: Look for the worktree
      ansible.builtin.stat:
        path: "{{ crew_result.worktree }}"
      register: left

    - name: Check that it was where it should be, and is gone
      ansible.builtin.assert:
        that:
          - crew_result.landed == 'ancestor'
          - crew_result.worktree == expected_worktree
          - not left.stat.exists
