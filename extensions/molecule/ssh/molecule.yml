---
# A task's whole life on a host that has only Python, git and tmux.
ansible:
  playbooks:
    converge: ../shared/converge.yml
    verify: ../shared/verify.yml
