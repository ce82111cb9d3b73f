---
- name: Give the project its own way to make a worktree
  hosts: crew
  gather_facts: false
  tasks:
    - name: Make the directory for such commands
      ansible.builtin.file:
        path: "{{ crew_home }}/config/worktree-acquire"
        state: directory
        mode: "0700"

    - name: Write the command
      ansible.builtin.copy:
        dest: "{{ crew_home }}/config/worktree-acquire/app"
        content: |
          git worktree add -b fm/<slug> ../app-worktrees/<slug> && cd ../app-worktrees/<slug>
        mode: "0600"
