"""Finding and running other programs, and this one."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..errors import CrewError, UsageError

TASK_MARKER = "BOSUN_TASK"
"""The environment variable by which teardown knows a task's processes."""

# Set when a command runs from a git hook or alias; they would turn every git call to that repository.
REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
)
_NOT_INHERITED = ("ANSIBLE_", "_ANSIBLE_", "GIT_PYTHON_", TASK_MARKER, "FM_TASK_BRIEF", "FM_TASK_ID", "FM_TASK_STATUS")

# Where installers put programs that only an interactive shell has on its PATH.
_USER_DIRECTORIES = (
    "~/.local/bin",
    "~/.local/share/mise/shims",
    "~/.asdf/shims",
    "~/.volta/bin",
    "~/.bun/bin",
    "~/.npm-global/bin",
    "~/.opencode/bin",
    "~/.linuxbrew/bin",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/usr/local/bin",
)


def inherited_environment() -> dict[str, str]:
    """The caller's environment, less what belongs to Ansible, to a git hook or to the caller's own task."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_NOT_INHERITED) and name != "FM_TASK_INBOX" and name not in REPOSITORY_VARIABLES
    }


def number_from_environment(name: str, default: float) -> float:
    value = os.environ.get(name, "").strip()
    if value and not (value.isascii() and value.replace(".", "", 1).isdigit()):
        raise UsageError("invalid-setting", f"{name} is {value!r}.", "Set it to a number, zero or more.")
    return float(value) if value else default


def search_path(path: str | None = None) -> list[str]:
    """The directories of PATH, then the usual places that a non-interactive PATH lacks."""
    listed = (os.environ.get("PATH", os.defpath) if path is None else path).split(os.pathsep)
    nvm = Path(os.environ.get("NVM_DIR") or os.path.expanduser("~/.nvm"), "versions", "node")
    newest_first = sorted(os.listdir(nvm), key=_version, reverse=True) if os.path.isdir(nvm) else []
    usual = [*map(os.path.expanduser, _USER_DIRECTORIES), *(f"{nvm}/{version}/bin" for version in newest_first)]
    return [directory for directory in dict.fromkeys(listed + usual) if os.path.isabs(directory)]


def _version(name: str) -> list[int]:
    return [int(part) for part in name.lstrip("v").split(".") if part.isdigit()]


def find(name: str, path: str | None = None) -> str | None:
    candidates = (os.path.join(directory, name) for directory in search_path(path))
    return next((file for file in candidates if os.access(file, os.X_OK) and os.path.isfile(file)), None)


def require(name: str, hint: str = "", path: str | None = None) -> str:
    found = find(name, path)
    if found is None:
        where = "" if os.path.isabs(name) else f" in {os.pathsep.join(search_path(path))}"
        raise CrewError("program-missing", f"The program {name} was not found{where}.", hint or f"Install {name}.")
    return found


def run(
    argv: Sequence[str],
    *,
    cwd: str | Path = "/",
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout: float = 20,
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end. By default it, or a server that it starts, is tied to no task or directory."""
    try:
        return subprocess.run(
            argv,
            cwd=cwd,
            env=inherited_environment() if env is None else env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        name = os.path.basename(argv[0])
        raise CrewError("timeout", f"{name} did not answer in {timeout:g} s.", "See whether it hangs.") from None


def bosun_command() -> list[str]:
    """The command line that runs this `bosun`, or the copy that replaces it on a host that was shipped one."""
    directory = Path(__file__).resolve().parents[2]
    current = directory.with_name("current")
    shipped = (directory / "SHIPPED").exists() and current.is_symlink()
    return [sys.executable, str((current if shipped else directory) / "_bosun.py")]
