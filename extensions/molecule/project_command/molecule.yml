---
# A task's whole life in a worktree that the project's own command makes.
ansible:
  playbooks:
    converge: ../shared/converge.yml
    verify: ../shared/verify.yml
scenario:
  test_sequence: [prepare, converge, idempotence, verify]
