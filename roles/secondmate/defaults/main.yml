---
# meta/argument_specs.yml describes these. One that is null counts as not given.
crew_home: null
crew_secondmate_home: null
crew_secondmate_host: null
crew_projects: null
crew_charter: null
crew_charter_file: null
crew_summary: null
crew_scope: null
crew_harness: null
crew_command: null
crew_backend: null
crew_model: null
crew_effort: null
crew_env: null
crew_bypass_permissions: null
crew_watch: true
crew_grace: null
crew_attempts: null
