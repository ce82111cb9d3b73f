---
- name: Give each task a worktree and a running agent
  hosts: "{{ crew_hosts | default('localhost') }}"
  gather_facts: false
  vars:
    ansible_pipelining: true
  roles:
    - bosun.crew.spawn
