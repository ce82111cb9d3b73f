"""Git: making, inspecting and salvaging worktrees."""
