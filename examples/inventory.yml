---
# A crew, declared. This brings it up, and after a reboot brings it back:
#
#   ansible-playbook bosun.crew.spawn -i examples/inventory.yml -e crew_hosts=crew
#   bosun status -i examples/inventory.yml
crew:
  vars:
    crew_home: ~/crew
    # Any key of a task has a variable like this one, which is its default.
    crew_harness: claude
  hosts:
    localhost:
      ansible_connection: local
      crew_project: ~/src/app
      crew_tasks:
        - id: fix-login
          brief: Find out why the login test fails, and mend it.
        - id: slow-tests
          kind: scout
          harness: codex
          brief: Report which tests are slowest, and why.

    # A name from your ssh configuration. It needs Python 3.9, git, tmux and the agents.
    build1:
      # A URL is cloned into the home once.
      crew_project: git@example.com:team/app.git
      crew_tasks:
        - id: upgrade-dependencies
          mode: direct-PR
          brief: Upgrade the dependencies one at a time, and run the tests after each.
          env:
            # Nothing of the controller's environment goes to another host unless it is named.
            GH_TOKEN: "{{ lookup('ansible.builtin.env', 'GH_TOKEN') }}"
