---
__crew_steer_tasks: "{{ crew_tasks if crew_task is none else [crew_task] }}"
__crew_steer_messages: >-
  {{ [crew_message] + (__crew_steer_tasks or []) | select('mapping') | map(attribute='message', default='') | list }}
