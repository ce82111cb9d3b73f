---
# meta/argument_specs.yml describes these. One that is null counts as not given.
crew_home: null
crew_task: null
crew_tasks: null
crew_project: null
crew_base: null
crew_provider: null
crew_timeout: 60
crew_fetch: true
crew_brief: null
crew_brief_file: null
crew_kind: null
crew_mode: null
crew_harness: null
crew_command: null
crew_backend: null
crew_model: null
crew_effort: null
crew_env: null
crew_bypass_permissions: null
crew_relaunch: false
crew_watch: true
crew_grace: null
crew_attempts: null
