"""Whether a host can run a crew, and the mend for each gap. This changes nothing."""

from __future__ import annotations

import os
import platform
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .. import backends, harnesses
from ..errors import CrewError, as_crew_error
from ..home import record as records
from ..host import programs
from ..text import counted
from ..worktrees import git
from . import watcher
from .plan import Call, Result

OK, WARNING, PROBLEM = "ok", "warning", "problem"
_GIT_FOR_CONTENT_PROOFS = (2, 39)


class Verdict(NamedTuple):
    state: str
    found: str
    mend: str = ""


def run(call: Call) -> Result:
    probes: dict[str, Callable[[Call], Verdict]] = {
        "python": _python,
        "git": _git,
        "terminal": _terminal,
        "agents": _agents,
        "home": _home,
        "logout": _logout,
    }
    checks = [{"name": name, **_attempt(probe, call)._asdict()} for name, probe in probes.items()]
    return {
        "checks": checks,
        "healthy": all(check["state"] != PROBLEM for check in checks),
        "summary": [f"{c['state']:8}{c['name']}: {c['found']} {c['mend']}".rstrip() for c in checks],
    }


def _attempt(probe: Callable[[Call], Verdict], call: Call) -> Verdict:
    try:
        return probe(call)
    except (CrewError, OSError) as error:
        problem = as_crew_error(error)
        return Verdict(
            WARNING if problem.reason == "no-home" else PROBLEM,
            problem.found.removesuffix(problem.hint).strip(),
            problem.hint,
        )


def _python(call: Call) -> Verdict:
    return Verdict(OK, f"Python {platform.python_version()}, {sys.executable}.")


def _git(call: Call) -> Verdict:
    said = programs.run([git.program(), "--version"]).stdout.strip()
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < _GIT_FOR_CONTENT_PROOFS:
        return Verdict(WARNING, f"{said} cannot prove that squashed work has landed.", "Install git 2.39 or later.")
    return Verdict(OK, f"{said}.")


def _terminal(call: Call) -> Verdict:
    has_home = call.options.get("home") or os.environ.get("FM_HOME")
    name = backends.chosen(call.home, None) if has_home else os.environ.get("FM_BACKEND") or backends.DEFAULT
    backends.named(name).check()
    return Verdict(OK, f"{name} is usable.")


def _agents(call: Call) -> Verdict:
    if installed := harnesses.installed():
        return Verdict(OK, f"{', '.join(installed)}.")
    where = os.pathsep.join(programs.search_path())
    return Verdict(WARNING, f"None was found in {where}.", "Install one, or use the shell harness or a command.")


def _home(call: Call) -> Verdict:
    home = call.home
    missing = home.missing_folders()
    nearest = next(path for path in (home.state, *home.state.parents) if path.exists())
    if not os.access(nearest, os.W_OK):
        return Verdict(PROBLEM, f"{nearest} is not writable.", "Change its owner or mode, or choose another home.")
    if home.state in missing:
        return Verdict(OK, f"{home.root} does not exist yet; the first spawn makes it.")
    tasks = [records.load(home.task(task_id)) for task_id in home.launched_ids()]
    if tasks and not watcher.is_running(home):
        return Verdict(WARNING, f"{home.root} has tasks, and no watcher runs.", "`bosun ring` starts one.")
    return Verdict(OK, f"{home.root}, {counted(len(tasks), 'task')}.")


def _logout(call: Call) -> Verdict:
    """With KillUserProcesses, logind ends all that a login started, tmux included, when the login ends."""
    if not Path("/run/systemd/system").is_dir() or not (busctl := programs.find("busctl")):
        return Verdict(OK, "Nothing here ends agents at logout.")
    manager = ("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")
    if programs.run([busctl, "get-property", *manager, "KillUserProcesses"]).stdout.split() != ["b", "true"]:
        return Verdict(OK, "logind leaves agents running at logout.")
    mend = (
        "Set KillUserProcesses=no in /etc/systemd/logind.conf, or run `loginctl enable-linger` and start tmux with "
        "`systemd-run --user --scope tmux new-session -d`."
    )
    return Verdict(PROBLEM, "logind ends agents at logout.", mend)
