---
- name: Send a message to agents
  hosts: "{{ crew_hosts | default('localhost') }}"
  gather_facts: false
  vars:
    ansible_pipelining: true
  roles:
    - bosun.crew.steer
