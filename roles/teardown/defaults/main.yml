---
# meta/argument_specs.yml describes these. One that is null counts as not given.
crew_home: null
crew_task: null
crew_tasks: null
crew_force: false
crew_rebuildable: null
