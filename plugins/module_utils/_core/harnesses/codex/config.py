"""What we lay over the user's configuration of Codex. It goes to the server, so it also holds after `/new`."""

from __future__ import annotations

from ..base import Launch, Settings
from .client import Json

_FULL_ACCESS = ":danger-full-access"


def model(settings: Settings) -> Json:
    asked = {"model": settings.model, "model_reasoning_effort": settings.effort}
    return {key: value for key, value in asked.items() if value}


def basic(settings: Settings) -> Json:
    """What does not depend on the user's configuration."""
    bypass = {"default_permissions": _FULL_ACCESS, "approval_policy": "never"} if settings.bypass_permissions else {}
    # No call tells which thread the terminal shows. But one that it has left is unloaded, by default minutes later.
    return {**model(settings), **bypass, "thread_unload_delay_secs": 1}


def trust(launch: Launch, users: Json) -> Json:
    """Carry the user's decision on the project over to its worktree. Empty if they have made none."""
    decisions = users.get("projects") or {}
    for path in (launch.directory, launch.project):
        if level := decisions.get(str(path), {}).get("trust_level"):
            return {"projects": {str(launch.directory): {"trust_level": level}}}
    return {}


def sandbox(launch: Launch, users: Json) -> Json:
    """Open the inbox and the report's directory in whichever sandbox the user has. Empty if they have none."""
    ours = [str(launch.task.inbox), str(launch.task.data)]
    by_mode = {"read-only": ":read-only", "danger-full-access": _FULL_ACCESS}
    profile = users.get("default_permissions") or by_mode.get(users.get("sandbox_mode") or "")
    if profile == _FULL_ACCESS:
        return {}
    if profile:
        wider = {"extends": profile, "filesystem": dict.fromkeys(ours, "write")}
        return {"default_permissions": "bosun", "permissions.bosun": wider}
    theirs = (users.get("sandbox_workspace_write") or {}).get("writable_roots") or []
    return {"sandbox_workspace_write.writable_roots": [*theirs, *ours]}
