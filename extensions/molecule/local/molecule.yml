---
# A task's whole life on this machine.
ansible:
  playbooks:
    converge: ../shared/converge.yml
    verify: ../shared/verify.yml
