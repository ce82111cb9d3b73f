"""The parent's side of provisioning a secondmate, before and after its home is made.

Options: state (planned or registered), path, host, ssh, projects, summary, scope, and those of the watcher.
"""

from __future__ import annotations

import json
import re
import time

from ...errors import CrewError, Finding, Refusal, UsageError, choose
from ...home import gate
from ...home import record as records
from ...home.layout import Home
from ...home.mate import Mate
from ...home.registry import Entry, Registry, conflicts
from ...host import files
from ...text import one_line
from ...worktrees import project as projects
from .. import remote, watcher
from ..plan import Call, Plan, Result

PLANNED, REGISTERED = STATES = ("planned", "registered")
_INHERITED = ("backend", "crew-harness", "secondmate-harness", "rebuildable")


def run(call: Call) -> Result:
    gate.refuse_validation_agents()
    state = choose("state", call.options.get("state", REGISTERED), STATES)
    return call.for_each(_plan if state == PLANNED else _register, call.entries())


def _plan(plan: Plan) -> None:
    """Check what can be checked here, and gather what `secondmate_home` needs of the parent. Changes nothing."""
    home, host, registry = plan.home, plan.options.get("host", ""), Registry(plan.home)
    known = registry.find(plan.task.id)
    path = plan.options.get("path") or (known and known.home)
    if not path or re.search(r"[;\n]", path + host) or host.startswith("-"):
        raise UsageError(
            "invalid-path", f"The secondmate {plan.id} has no usable path or host.", "Give one, with no ';'."
        )
    if host and not path.startswith(("/", "~")):
        raise UsageError("invalid-path", f"{path} is relative.", "On another host, start it with / or ~.")
    path = path if host else str(Mate(path).root)
    home.missing_folders()
    record = records.load(plan.task)
    if (record and not records.is_secondmate(record)) or (plan.task.acquired.exists() and not record):
        raise Refusal(Finding("id-taken", f"{plan.id} is a task", "Use another id."))
    watcher.check(plan)
    plan.facts["inheritance"] = {
        "path": path,
        "parent_home": str(home.root),
        "host": host,
        # Only the other host can say what ~ is, so it is the one to compare the path with these.
        "registered": [list(entry) for entry in registry.entries()],
        "harness": home.setting("secondmate-harness") or home.setting("crew-harness") or "",
        "config": _configuration(home),
        "projects": dict(_source(home, project, bool(host)) for project in plan.options.get("projects", ())),
    }


def _configuration(home: Home) -> dict[str, str]:
    commands = sorted(name for name in files.names(home.config / "worktree-acquire") if not name.startswith("."))
    names = (*_INHERITED, *(f"worktree-acquire/{name}" for name in commands))
    settings = {name: files.read_lines(home.config / name) for name in names}
    return {name: "".join(f"{line}\n" for line in lines) for name, lines in settings.items() if lines}


def _source(home: Home, project: str, for_remote: bool) -> tuple[str, str]:
    """A project's name, and where the secondmate clones it from: the parent's remote, so that both deliver there."""
    path = projects.locate(home, project)
    if projects.is_url(project):
        return path.name, project
    found = projects.Project(path)
    if found.remote:
        url = found.git("remote", "get-url", "--", found.remote)
        if for_remote:
            # A token in the parent's own configuration is not for another host.
            url = re.sub(r"^(https?://)[^/@]+@", r"\1", url)
        return path.name, url if projects.is_url(url) else str(files.real(path / url))
    if for_remote:
        raise CrewError("no-remote", f"{path} has no remote for another host to clone.", "Give a URL.")
    return path.name, str(path)


def _register(plan: Plan) -> None:
    made, host = plan.earlier, plan.options.get("host", "")
    if "far_command" not in made:
        raise UsageError("not-provisioned", "There is no home to register.", "Give secondmate_home's tasks as after.")
    if host:
        plan.create_home(plan.home)
    registry = Registry(plan.home)
    with plan.controlling():
        if findings := conflicts(registry.entries(), plan.id, host, made["home"]):
            raise Refusal(*findings)
        known = registry.find(plan.id) or Entry(plan.id, "secondmate", "", "general", "", time.strftime("%Y-%m-%d"))
        entry = known._replace(
            home=made["home"],
            host=host,
            root=host and made["far_command"][-1].rpartition("/")[0],
            projects=", ".join(made["projects"]),
            **{name: one_line(str(text)) for name, text in plan.passed_on("summary", "scope").items()},
        )
        if entry != known:
            plan.do(f"register {plan.id} in {registry.path}", registry.put, plan.id, entry)
        if host:
            _record_route(plan, entry)
    watcher.ensure(plan)


def _record_route(plan: Plan, entry: Entry) -> None:
    with plan.locked(plan.task.meta_lock):
        current = records.load(plan.task) or {}
        record = {
            **current,
            "window": f"remote:{plan.id}",
            "endpoint_task_id": plan.id,
            **dict.fromkeys(("worktree", "project", "home"), entry.home),
            **dict.fromkeys(("kind", "mode"), "secondmate"),
            "harness": plan.earlier["harness"],
            "projects": entry.projects,
            "remote_host": entry.host,
            "remote_root": entry.root,
            remote.SSH_KEY: json.dumps(plan.options.get("ssh") or ["ssh", entry.host]),
            remote.FAR_KEY: json.dumps(plan.earlier["far_command"]),
        }
        if record != current:
            plan.do(f"record the route to {entry.host}", files.write, plan.task.meta, records.render(record))
    if record != current:
        try:
            plan.quietly(remote.ask, plan.task, record, "crew_info", {}, True)
        except CrewError as error:
            plan.warnings.append(f"it runs, but plain ssh from here does not reach it. {error.found}")
