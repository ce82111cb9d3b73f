---
- name: Tear down
  block:
    - name: Guard, salvage and remove
      bosun.crew.guarded_teardown:
        home: "{{ crew_home }}"
        tasks: "{{ crew_tasks if crew_task is none else [crew_task] }}"
        force: "{{ crew_force }}"
        rebuildable: "{{ crew_rebuildable }}"
      register: crew_result
  always:
    - name: Say how each task stands
      ansible.builtin.debug:
        msg: "{{ crew_result.summary }}"
      when: "'summary' in crew_result"
