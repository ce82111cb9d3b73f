"""Codex, rung through an app server of its own while its terminal interface shows the same thread."""
