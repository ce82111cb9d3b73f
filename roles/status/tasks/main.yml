---
- name: Status
  block:
    - name: Look at the home
      bosun.crew.crew_info:
        home: "{{ crew_home }}"
        task: "{{ crew_task }}"
      register: crew_result
  always:
    - name: Say how each task stands
      ansible.builtin.debug:
        msg: "{{ crew_result.summary }}"
      when: "'summary' in crew_result"
