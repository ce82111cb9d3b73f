---
# A task's whole life on a host that has only Python, git and tmux.
ansible:
  playbooks:
    converge: ../common/converge.yml
    verify: ../common/verify.yml
