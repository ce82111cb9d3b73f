---
namespace: bosun
name: crew
version: 0.1.0
readme: README.md
authors:
  - The bosun.crew maintainers
description: Run crews of coding agents, each in its own git worktree and terminal, on this machine or over ssh.
license:
  - GPL-3.0-or-later
tags:
  - tools
  - agents
  - git
  - tmux
build_ignore:
  - .*
  - "*.tar.gz"
  - "*/__pycache__"
  - Makefile
  - benchmarks
  - dist
  - extensions/molecule
  - pyproject.toml
  - scripts
  - tests
