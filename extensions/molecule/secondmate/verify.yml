---
- name: Hear from the secondmate, and tear it down
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/bosun.crew.crew:
      home: "{{ crew_home }}"
  tasks:
    - name: Bring its reply in
      bosun.crew.home_supervise:
      register: supervised
      failed_when: not supervised.relayed

    - name: Check that it said so
      ansible.builtin.assert:
        that:
          - "'done: spawned a child' in lookup('ansible.builtin.file', crew_home ~ '/state/mate.status')"

    - name: Try to tear it down while it has a task
      bosun.crew.guarded_teardown:
        task: mate
      register: early
      failed_when: early.refusals[0]['items'] != ['child']

    - name: Tear it down, with its task
      bosun.crew.guarded_teardown:
        task: mate
        force: true

    - name: Check that its home is gone
      ansible.builtin.assert:
        that:
          - (remote_world ~ '/user/mate') is not exists
