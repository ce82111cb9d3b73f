---
- name: Remove tasks whose work is safe
  hosts: "{{ crew_hosts | default('localhost') }}"
  gather_facts: false
  vars:
    ansible_pipelining: true
  roles:
    - bosun.crew.teardown
