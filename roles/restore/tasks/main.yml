---
- name: Restore
  block:
    - name: Bring the salvage back
      bosun.crew.salvage_restore:
        home: "{{ crew_home }}"
        tasks: "{{ crew_tasks if crew_task is none else [crew_task] }}"
        salvage: "{{ crew_salvage }}"
      register: crew_result
  always:
    - name: Say how each task stands
      ansible.builtin.debug:
        msg: "{{ crew_result.summary }}"
      when: "'summary' in crew_result"
