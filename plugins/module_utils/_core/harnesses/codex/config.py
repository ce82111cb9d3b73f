"""What we lay over the user's configuration of Codex."""

from __future__ import annotations

from ..base import Launch
from .client import Json

_FULL_ACCESS = ":danger-full-access"


def _trust(launch: Launch, users: Json) -> str | None:
    decisions = users.get("projects") or {}
    levels = (decisions.get(str(path), {}).get("trust_level") for path in (launch.directory, launch.project))
    return next(filter(None, levels), None)


def overrides(launch: Launch, users: Json) -> Json:
    """The sandbox is always spelled out: a resumed thread would otherwise keep that of its last launch."""
    settings, trust = launch.settings, _trust(launch, users)
    asked = {"model": settings.model, "model_reasoning_effort": settings.effort}
    bypass = {"default_permissions": _FULL_ACCESS, "approval_policy": "never"}
    return {
        **{key: value for key, value in asked.items() if value},
        # The user's decision on the project holds for its worktree. Without one, the terminal asks before any turn.
        **({"projects": {str(launch.directory): {"trust_level": trust}}} if trust else {}),
        **(bypass if settings.bypass_permissions else _sandbox(launch, users)),
        # No call tells which thread the terminal shows. But one that it has left is unloaded, by default much later.
        "thread_unload_delay_secs": 1,
    }


def approval_policy(launch: Launch, users: Json) -> object:
    """The one that a new thread would get."""
    if launch.settings.bypass_permissions:
        return "never"
    return users.get("approval_policy") or ("untrusted" if _trust(launch, users) == "untrusted" else "on-request")


def is_sandboxed(config: Json) -> bool:
    return config.get("default_permissions") != _FULL_ACCESS


def _sandbox(launch: Launch, users: Json) -> Json:
    """Whichever sandbox the user has, with the inbox and the report's directory opened in it."""
    ours = [str(launch.task.inbox), str(launch.task.data)]
    by_mode = {"read-only": ":read-only", "danger-full-access": _FULL_ACCESS}
    profile = users.get("default_permissions") or by_mode.get(users.get("sandbox_mode") or "")
    if profile == _FULL_ACCESS:
        return {"default_permissions": profile}
    if profile:
        wider = {"extends": profile, "filesystem": dict.fromkeys(ours, "write")}
        return {"default_permissions": "bosun", "permissions.bosun": wider}
    theirs = (users.get("sandbox_workspace_write") or {}).get("writable_roots") or []
    return {"sandbox_mode": "workspace-write", "sandbox_workspace_write.writable_roots": [*theirs, *ours]}
