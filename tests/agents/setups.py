"""A user's own configuration of each program: the scripted model, no telemetry, and permission checks left on.

Each function returns the variables that the program needs. The user allows `sh` and nothing else, so
whatever else runs without a dialog was allowed by the launch.
"""

import json

# pi has no permission checks but those that a user adds.
_PI_ASKS_BEFORE_TOUCH = """export default (pi) => pi.on("tool_call", async ({ input }, { ui }) => {
  if (input.command?.startsWith("touch ") && !(await ui.confirm("Allow?", input.command))) return { block: true }
})"""


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def codex(world, url, trusted):
    _write(
        world.user_home / ".codex" / "config.toml",
        f"""model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", metrics_exporter = "none", trace_exporter = "none" }}
features = {{ plugins = false, apps = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false }}
# The whole world is in /tmp, which the sandbox would otherwise leave writable.
sandbox_workspace_write.exclude_slash_tmp = true
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
        + (f'[projects."{world.project}"]\ntrust_level = "trusted"\n' if trusted else ""),
    )
    return {}


def claude(world, url, trusted):
    projects = {str(world.project): {"hasTrustDialogAccepted": trusted}}
    _write(
        world.user_home / ".claude.json",
        {"hasCompletedOnboarding": True, "hasSeenAutoDefaultNudge": True, "projects": projects},
    )
    _write(
        world.user_home / ".claude" / "settings.json",
        {"permissions": {"defaultMode": "default", "allow": ["Bash(sh *)"]}, "skipDangerousModePermissionPrompt": True},
    )
    switches = (
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
        "DISABLE_TELEMETRY",
        "DISABLE_ERROR_REPORTING",
        "DISABLE_AUTOUPDATER",
    )
    return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "dummy", **dict.fromkeys(switches, "1")}


def opencode(world, url, trusted):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {"m": {}, "other": {"variants": {"high": {"reasoningEffort": "high"}}}},
    }
    _write(
        world.user_home / ".config" / "opencode" / "opencode.json",
        {
            "autoupdate": False,
            "share": "disabled",
            "snapshot": False,
            "model": "mock/m",
            "small_model": "mock/m",
            "enabled_providers": ["mock"],
            "provider": {"mock": provider},
            "permission": {"bash": {"*": "ask", "sh *": "allow"}},
        },
    )
    switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS")
    return {"npm_config_offline": "true", **{f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}}


def pi(world, url, trusted):
    config = world.user_home / ".pi" / "agent"
    models = [{"id": "m"}, {"id": "other", "reasoning": True}]
    provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy", "models": models}
    _write(config / "models.json", {"providers": {"mock": provider}})
    _write(config / "settings.json", {"defaultProvider": "mock", "defaultModel": "m", "enableInstallTelemetry": False})
    _write(config / "extensions" / "ask.js", _PI_ASKS_BEFORE_TOUCH)
    if trusted:
        _write(config / "trust.json", {str(world.project): True})
    # It asks for trust only where a project has settings of its own.
    world.commit(world.project, {".pi/settings.json": "{}"})
    world.git(world.project, "push", "-q", "origin", "main")
    return {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"}


SETUPS = {"codex": codex, "claude": claude, "opencode": opencode, "pi": pi}
