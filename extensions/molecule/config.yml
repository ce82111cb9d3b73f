---
# The scenarios start agents and an ssh server, so they run in a private world that pytest makes for each:
#
#   .venv/bin/pytest tests/ssh/test_molecule.py -k local
prerun: false
dependency:
  enabled: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory/hosts.yml
        - --extra-vars=@${MOLECULE_SCENARIO_DIRECTORY}/../common/vars/world.yml
scenario:
  test_sequence: [converge, idempotence, verify]
