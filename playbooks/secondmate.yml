---
- name: Set up a secondmate
  hosts: "{{ crew_hosts | default('localhost') }}"
  gather_facts: false
  vars:
    ansible_pipelining: true
  roles:
    - bosun.crew.secondmate
