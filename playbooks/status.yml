---
- name: Show how each task stands
  hosts: "{{ crew_hosts | default('localhost') }}"
  gather_facts: false
  vars:
    ansible_pipelining: true
  roles:
    - bosun.crew.status
