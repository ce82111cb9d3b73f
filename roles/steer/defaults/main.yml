---
# meta/argument_specs.yml describes these. One that is null counts as not given.
crew_home: null
crew_task: null
crew_tasks: null
crew_message: null
crew_message_file: null
crew_message_id: null
crew_resolve_keys: null
crew_wait: null
crew_key: null
crew_endpoint: null
crew_watch: true
crew_grace: null
crew_attempts: null
