"""Tearing a secondmate down, and bringing it back.

Its tasks go through the same code as any other, which is handed in as `tear_down` or `restore`. The home, with their
salvage in it, is then put aside whole. The part that runs where the home is comes first here, the parent's part last.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from ...errors import CrewError, Finding, Refusal, as_crew_error
from ...harnesses.agent import Agent
from ...home import record as records
from ...home import registry
from ...home import salvage as salvages
from ...home.acquisition import RESTORING, Acquisition
from ...home.layout import Home
from ...home.mate import Mate
from ...home.record import Record
from ...home.registry import Registry
from ...home.salvage import Salvage
from ...host import files
from ...worktrees import contents
from .. import guards, remote, retiring
from ..plan import Call, Options, Plan, Result

Operation = Callable[[Call], Result]


def findings(plan: Plan, mate: Mate, agents: Sequence[Agent]) -> list[Finding]:
    """Why the home should stay."""
    parent = files.real(plan.options.get("parent_home", plan.home.root))
    if wrong := mate.wrong_place(plan.id, parent, plan.home.parent_route):
        return wrong
    if not mate.marker.exists():
        return [guards.unverified(f"The secondmate's home, {mate.root}, is gone")]
    home, found = Home(mate.root), []
    if crew := home.task_ids():
        found.append(Finding("has-tasks", "It has tasks", f"Tear each down, {guards.OR_FORCE}", crew, True))
    for clone in (home.projects / name for name in sorted(files.names(home.projects)) if not name.startswith(".")):
        try:
            if work := contents.unsaved_work(clone):
                hint = f"Commit and push it, {guards.OR_FORCE}"
                found.append(Finding("unlanded-work", f"Its clone {clone.name} has work", hint, work, True))
        except (CrewError, OSError) as error:
            found.append(guards.unverified(as_crew_error(error).found))
    # The processes of its tasks are in the home too, and are each judged with their task.
    return found if crew else found + guards.about_processes(plan.task, agents, mate.root)


def _on_crew(mate: Mate, operation: Operation, crew: Sequence[str], check: bool, **options: object) -> list[str]:
    """Run an operation on the secondmate's tasks, and return its actions."""
    result = operation(Call({"home": str(mate.root), "tasks": crew, **options}, check))
    failures = [row for row in result["tasks"] if row["failed"]]
    if failures:
        raise Refusal(
            *(
                Finding("descendant", f"Its task {row['id']} is in the way ({row['reason']})", row["msg"])
                for row in failures
            )
        )
    return list(result["actions"])


def _put_aside(plan: Plan, mate: Mate, agents: Sequence[Agent], name: str, tear_down: Operation) -> None:
    aside, force, home = mate.aside(name), bool(plan.options.get("force")), Home(mate.root)
    plan.facts["aside"] = str(aside)
    if aside.exists():
        return
    found = findings(plan, mate, agents)
    guards.enforce(found, force)
    crew = home.task_ids()
    actions = _on_crew(mate, tear_down, crew, check=True, force=True) if crew else []
    retiring.stop(plan, agents)
    guards.enforce(findings(plan, mate, agents), force)
    if crew := home.task_ids():
        earlier = (files.read_json(mate.former_crew) or {}).get("tasks", ())
        plan.quietly(files.write_json, mate.former_crew, {"tasks": sorted({*earlier, *crew})})
        plan.actions += plan.quietly(lambda: _on_crew(mate, tear_down, crew, check=False, force=True)) or actions
    plan.facts.update(overridden=[finding.reason for finding in found], crew=crew)
    if plan.home.parent_route:
        retiring.close_terminals(plan, agents)
    if mate.marker.exists():
        plan.facts["bytes"] = files.size(mate.root)
        plan.quietly(mate.root.chmod, 0o700)
        plan.do(f"put the home aside as {aside}", mate.root.rename, aside)


def for_remote_parent(plan: Plan, tear_down: Operation) -> None:
    agents = guards.agents_of(plan.task, records.load(plan.task))
    _put_aside(plan, Mate(plan.home.root), agents, plan.options["salvage"], tear_down)


def _check_return(mate: Mate, name: str, resuming: bool) -> None:
    if mate.aside(name).is_dir() and os.path.lexists(mate.root):
        raise Refusal(Finding("target-exists", f"{mate.root} exists", "A restore never overwrites. Move it away."))
    if not mate.aside(name).is_dir() and not (resuming and mate.marker.exists()):
        raise CrewError("no-salvage", f"{mate.aside(name)} is gone.", "Provision the secondmate anew.")


def _bring_back(plan: Plan, mate: Mate, name: str, restore: Operation) -> None:
    where = Mate(mate.aside(name)) if mate.aside(name).is_dir() else mate
    crew = (files.read_json(where.former_crew) or {}).get("tasks", [])
    if where is not mate:
        plan.do(f"bring the home back to {mate.root}", where.root.rename, mate.root)
    for task_id in crew:
        held = salvages.every(Home(where.root if plan.call.check else mate.root), task_id)
        if held and (held[-1].record.exists() or "snapshot" in held[-1].manifest()):
            plan.do(f"restore its task {task_id}", _on_crew, mate, restore, [task_id], False)
    plan.quietly(files.remove, mate.former_crew)


def recall_for_remote_parent(plan: Plan, restore: Operation) -> None:
    mate = Mate(plan.home.root)
    _check_return(mate, plan.options["salvage"], plan.options["resuming"])
    _bring_back(plan, mate, plan.options["salvage"], restore)


def dismiss(plan: Plan, record: Record, agents: Sequence[Agent], tear_down: Operation) -> None:
    if "worktree_provider" in record or files.real(record.get("home", "/")) != files.real(record["worktree"]):
        found = f"{plan.task.meta} names a worktree provider, or a home that is not its worktree"
        raise Refusal(Finding("invalid-record", found, "Mend it by hand."))
    # A run that was killed may have put the home aside under a salvage that it did not finish.
    unfinished = [s for s in salvages.every(plan.home, plan.id) if "aside" in s.manifest() and not s.record.exists()]
    salvage = unfinished[-1] if unfinished else Salvage.new(plan.task)
    if records.is_remote(record):
        options: Options = {"salvage": salvage.name, "parent_home": str(plan.home.root), **plan.passed_on("force")}
        remote.forward(plan, record, "guarded_teardown", options)
    else:
        _put_aside(plan, Mate(record["worktree"]), agents, salvage.name, tear_down)
    listed = Registry(plan.home)
    entry = listed.find(plan.id)

    def take() -> None:
        with salvage.taking() as manifest:
            manifest.update(aside=plan.facts["aside"], bytes=plan.facts.get("bytes", 0), entry=str(entry or ""))

    if not unfinished:
        plan.quietly(take)
    if entry:
        plan.do(f"remove {plan.id} from {listed.path}", listed.put, plan.id, None)
    retiring.retire(plan, record, agents, salvage)


def recall(plan: Plan, record: Record, salvage: Salvage, restore: Operation) -> Acquisition:
    listed, entry = Registry(plan.home), registry.parse(salvage.manifest().get("entry", ""))
    if entry and (conflicts := registry.conflicts(listed.entries(), plan.id, entry.host, entry.home)):
        raise Refusal(*conflicts)
    options = {"salvage": salvage.name, "resuming": plan.task.acquired.exists()}
    restoring = Acquisition(RESTORING, record["project"], "", record["worktree"], salvage=salvage.name)
    if records.is_remote(record):
        remote.ask(plan.task, record, "salvage_restore", options, check=True)
        plan.quietly(restoring.save, plan.task)
        remote.forward(plan, record, "salvage_restore", options)
    else:
        _check_return(Mate(record["worktree"]), salvage.name, plan.task.acquired.exists())
        plan.quietly(restoring.save, plan.task)
        _bring_back(plan, Mate(record["worktree"]), salvage.name, restore)
    if entry and listed.find(plan.id) != entry:
        plan.do(f"register {plan.id} in {listed.path}", listed.put, plan.id, entry)
    return restoring
