---
- name: Supervise
  block:
    - name: Make one pass over the home
      bosun.crew.home_supervise:
        home: "{{ crew_home }}"
        clear_wakes: "{{ crew_clear_wakes }}"
        grace: "{{ crew_grace }}"
        attempts: "{{ crew_attempts }}"
      register: crew_result
  always:
    - name: Say how each task stands
      ansible.builtin.debug:
        msg: "{{ crew_result.summary }}"
      when: "'summary' in crew_result"
