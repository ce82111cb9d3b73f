---
# A task's own failure is carried along in its row, so that the others go on; the last step fails the run.
- name: Type a harness's own command
  bosun.crew.terminal_input:
    home: "{{ crew_home }}"
    tasks: "{{ __crew_steer_tasks }}"
    text: "{{ crew_message }}"
    only_if_command: true
    resolve_keys: "{{ crew_resolve_keys }}"
  register: crew_result
  failed_when: crew_result is failed and 'tasks' not in crew_result
  when:
    # Without an id the next step refuses, and that must be before anything is typed.
    - crew_message_id is not none
    - __crew_steer_messages | select('string') | select('match', '[/$]') | list != []

- name: Write the steer
  bosun.crew.inbox_enqueue:
    home: "{{ crew_home }}"
    tasks: "{{ __crew_steer_tasks }}"
    after: "{{ crew_result.tasks | default(none) }}"
    message_id: "{{ crew_message_id }}"
    message: "{{ crew_message }}"
    src: "{{ crew_message_file }}"
    resolve_keys: "{{ crew_resolve_keys }}"
  register: crew_result
  failed_when: crew_result is failed and 'tasks' not in crew_result

- name: Ring the doorbell
  bosun.crew.doorbell_ring:
    home: "{{ crew_home }}"
    tasks: "{{ __crew_steer_tasks }}"
    after: "{{ crew_result.tasks }}"
    wait: "{{ crew_wait }}"
    watch: "{{ crew_watch }}"
    grace: "{{ crew_grace }}"
    attempts: "{{ crew_attempts }}"
  register: crew_result
