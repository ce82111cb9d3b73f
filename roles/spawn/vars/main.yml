---
__crew_spawn_declared: "{{ (crew_tasks or []) | select('mapping') | selectattr('id', 'eq', crew_task) | list }}"
__crew_spawn_tasks: "{{ crew_tasks if crew_task is none else __crew_spawn_declared or [crew_task] }}"
