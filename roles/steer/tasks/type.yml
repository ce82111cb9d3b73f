---
- name: Type into the terminal
  bosun.crew.terminal_input:
    home: "{{ crew_home }}"
    tasks: "{{ __crew_steer_tasks if crew_endpoint is none else none }}"
    endpoint: "{{ crew_endpoint }}"
    key: "{{ crew_key }}"
    text: "{{ crew_message }}"
    resolve_keys: "{{ crew_resolve_keys }}"
  register: crew_result
