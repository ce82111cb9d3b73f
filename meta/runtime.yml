---
requires_ansible: ">=2.19.0"

action_groups:
  crew:
    - agent_launch
    - crew_info
    - doorbell_ring
    - guarded_teardown
    - home_supervise
    - host_info
    - inbox_enqueue
    - salvage_purge
    - salvage_restore
    - secondmate_entry
    - secondmate_home
    - terminal_info
    - terminal_input
    - worktree_acquire

plugin_routing:
  modules:
    agent_launch:
      action_plugin: bosun.crew.crew
    crew_info:
      action_plugin: bosun.crew.crew
    doorbell_ring:
      action_plugin: bosun.crew.crew
    guarded_teardown:
      action_plugin: bosun.crew.crew
    home_supervise:
      action_plugin: bosun.crew.crew
    host_info:
      action_plugin: bosun.crew.crew
    inbox_enqueue:
      action_plugin: bosun.crew.crew
    salvage_purge:
      action_plugin: bosun.crew.crew
    salvage_restore:
      action_plugin: bosun.crew.crew
    secondmate_entry:
      action_plugin: bosun.crew.crew
    secondmate_home:
      action_plugin: bosun.crew.crew
    terminal_info:
      action_plugin: bosun.crew.crew
    terminal_input:
      action_plugin: bosun.crew.crew
    worktree_acquire:
      action_plugin: bosun.crew.crew
