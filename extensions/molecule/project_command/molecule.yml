---
# A task's whole life in a worktree that the project's own command makes.
ansible:
  playbooks:
    converge: ../common/converge.yml
    verify: ../common/verify.yml
scenario:
  test_sequence: [prepare, converge, idempotence, verify]
