"""Making a secondmate's home, on the host where it is to live, and starting its agent there.

It follows `secondmate_entry` with state planned, whose rows it takes as `after`.
Options: charter, and those of a launch and of the watcher.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ...errors import Refusal, UsageError
from ...home import brief, gate
from ...home import mate as mates
from ...home import record as records
from ...home.layout import Home
from ...home.mate import Mate
from ...home.registry import Entry, conflicts
from ...host import files, programs
from ...text import without_credentials
from ...worktrees import base
from ...worktrees import project as projects
from ...worktrees.git import Git
from .. import launch, starting
from ..plan import Call, Options, Plan, Result
from ..wishes import Wishes


def run(call: Call) -> Result:
    gate.refuse_validation_agents()
    after = call.options.get("after", ())
    if len(after) != 1 or not (after[0].get("failed") or after[0].get("inheritance")):
        raise UsageError("not-planned", "No secondmate was planned.", "Give secondmate_entry's tasks as after.")
    # The agent's record and inbox are in the parent's home, or if that is elsewhere, in a corner of its own.
    given = after[0].get("inheritance") or {"host": "", "parent_home": "/"}
    route = {"home": given["path"], "parent_route": True} if given["host"] else {"home": given["parent_home"]}
    row = {**after[0], "harness": given.get("harness", ""), "inheritance": None}
    routed = Call({**call.options, **route, "after": [row]}, call.check)
    return routed.for_each(lambda plan: _provision(plan, given), [{"id": row["id"]}])


def _provision(plan: Plan, given: Options) -> None:
    mate, parent = Mate(given["path"]), Path(given["parent_home"])
    home = Home(mate.root)
    home.missing_folders()
    taken = conflicts((Entry(*entry) for entry in given["registered"]), plan.id, given["host"], str(mate.root))
    if findings := taken or mate.wrong_place(plan.task.id, parent, plan.home.parent_route):
        raise Refusal(*findings)
    cloned = [name for name in files.names(home.projects) if not name.startswith(".")]
    names = sorted({*cloned, *given["projects"]})
    place = {
        **dict.fromkeys(("worktree", "project", "home"), str(mate.root)),
        **dict.fromkeys(("kind", "mode"), "secondmate"),
        "projects": ", ".join(names),
    }
    if records.load(plan.task) is None:
        Wishes(plan, None, place).check()
    missing = _missing_projects(home, given["projects"])
    text = brief.normalised(plan.options["charter"], "The charter") if "charter" in plan.options else None

    # The marker comes first: it is what lets a second run into a directory that is not empty.
    _write(plan, mate.marker, f"{plan.id}\n")
    _write(plan, mate.parent_marker, mates.parent_marker_text(parent, plan.home.parent_route))
    for each in {home.root: home, plan.home.root: plan.home}.values():
        plan.create_home(each)
    with plan.controlling():
        for name, content in given["config"].items():
            _write(plan, home.config / name, content)
        _write(plan, mate.shim, mates.shim_text(), 0o700)
        for name, url in missing.items():
            plan.do(f"clone {without_credentials(url)} as {name}", projects.clone, url, home.projects / name)
        text = brief.instructions(mate.charter) if text is None else text
        charter = brief.compose(text, mates.DUTIES, plan.task.inbox, starting.ledger_of(plan.task))
        if not (files.read(mate.charter) or "").startswith(charter):
            plan.do(f"write {mate.charter}", brief.replace, mate.charter, charter)
        record = records.load(plan.task)
        launch.ensure_agent(plan, record, {**(record or {}), **place})
    plan.facts.update(home=str(mate.root), projects=names, far_command=programs.bosun_command())


def _missing_projects(home: Home, sources: Mapping[str, str]) -> dict[str, str]:
    missing = {name: url for name, url in sources.items() if not (home.projects / name).exists()}
    for name, url in sources.items():
        if name in missing:
            base.ask(Git("/"), url)
        else:
            projects.Project(home.projects / name).require_clone_of(url)
    return missing


def _write(plan: Plan, path: Path, text: str, mode: int = 0o600) -> None:
    def write() -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if path.exists() and mode == 0o600:
            files.copy(path, path.with_name(f".{path.name}.{path.stat().st_mtime_ns}"))
        files.write(path, text, mode)

    if files.read(path) != text:
        plan.do(f"write {path}", write)
