---
- name: Steer
  block:
    - name: Choose between the inbox and the keyboard
      ansible.builtin.include_tasks: "{{ 'send.yml' if crew_key is none and crew_endpoint is none else 'type.yml' }}"
  always:
    - name: Say how each task stands
      ansible.builtin.debug:
        msg: "{{ crew_result.summary }}"
      when: "'summary' in crew_result"
