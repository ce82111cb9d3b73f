---
# A task's whole life on this machine.
ansible:
  playbooks:
    converge: ../common/converge.yml
    verify: ../common/verify.yml
