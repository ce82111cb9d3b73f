"""Ending a task: guards, stop the agent, guards again, salvage, remove, retire.

Options: force, rebuildable.
"""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import CrewError, Finding
from ..harnesses.agent import Agent
from ..home import acquisition, gate
from ..home import record as records
from ..home.acquisition import ACQUIRING, REMOVING, RESTORING, RETIRING, Acquisition
from ..home.layout import Task
from ..home.record import Record
from ..home.salvage import Salvage
from ..host import files, processes, programs
from ..text import abridged
from ..worktrees import base, contents, landing, providers, snapshot
from ..worktrees.base import Advertised
from ..worktrees.git import Git
from ..worktrees.project import Project
from ..worktrees.snapshot import Snapshot, Worktree
from . import acquire, guards, retiring
from .guards import Guards
from .plan import Call, Plan, Result
from .secondmates import dismissal

_SECONDS_TO_WAIT_FOR_OTHERS = 600


def run(call: Call) -> Result:
    gate.refuse_validation_agents()
    if call.home.parent_route:
        return call.for_each(lambda plan: dismissal.for_remote_parent(plan, run), call.entries())
    call.home.require()
    return _callers_task_last(call)


def _callers_task_last(call: Call) -> Result:
    """An agent may end its own task. Closing its terminal hangs up on whatever we are running for the others."""
    entries = call.entries()
    marker = os.environ.get(programs.TASK_MARKER)
    own = [entry for entry in entries if Task(call.home, str(entry["id"])).marker == marker]
    others = [entry for entry in entries if entry not in own]
    skipped = {row.get("id") for row in call.options.get("after", ()) if row.get("failed")}
    unfinished = {str(entry["id"]) for entry in others} - skipped

    def in_turn(plan: Plan) -> None:
        if plan.entry in own:
            processes.wait_until(lambda: not unfinished, _SECONDS_TO_WAIT_FOR_OTHERS)
        try:
            _tear_down(plan)
        finally:
            unfinished.discard(plan.id)

    return call.for_each(in_turn, others + own)


def _tear_down(plan: Plan) -> None:
    task = plan.task
    with plan.controlling():
        record = records.load(task)
        acquired = acquisition.load(task, record)
        is_mate = bool(record and records.is_secondmate(record))
        agents = [] if record and records.is_remote(record) else guards.agents_of(task, record)
        if acquired and acquired.phase == RESTORING:
            acquired.require_settled(task)
        if acquired and acquired.phase != RETIRING and not is_mate and (findings := guards.all_gone(acquired)):
            _without_project(plan, record, acquired, agents, findings)
            return
        if acquired and acquired.phase == ACQUIRING:
            acquired = _interrupted_acquisition(plan, acquired)
        if acquired and acquired.phase == RETIRING:
            retiring.retire(plan, record, agents, Salvage(task, acquired.salvage))
        elif record and is_mate:
            dismissal.dismiss(plan, record, agents, run)
        elif acquired:
            retiring.retire(plan, record, agents, _give_up_worktree(plan, record, acquired, agents))
        else:
            retiring.retire_leftovers(plan, agents)


def _without_project(
    plan: Plan, record: Record | None, acquired: Acquisition, agents: list[Agent], findings: list[Finding]
) -> None:
    findings += guards.about_processes(plan.task, agents, None)
    guards.enforce(findings, bool(plan.options.get("force")))
    retiring.stop(plan, agents)
    plan.facts["overridden"] = [finding.reason for finding in findings]
    salvage = Salvage(plan.task, acquired.salvage) if acquired.phase == REMOVING else retiring.empty_salvage(plan)
    retiring.retire(plan, record, agents, salvage, undoable=False)


def _interrupted_acquisition(plan: Plan, intent: Acquisition) -> Acquisition | None:
    provider = providers.named(intent.provider)(plan.task, Project(Path(intent.project)))
    acquired = acquire.recovered(intent, provider)
    if acquired is None:
        retiring.stop(plan, [])
        plan.quietly(provider.tidy)
    return acquired


def _give_up_worktree(plan: Plan, record: Record | None, acquired: Acquisition, agents: list[Agent]) -> Salvage:
    if acquired.phase == REMOVING and (salvage := _resume_removal(plan, acquired, agents)):
        return salvage

    def ask(project: Project, remote: str) -> Advertised | None:
        return plan.call.once(("advertised", project.path, remote), lambda: landing.ask_live(project, remote))

    force = bool(plan.options.get("force"))
    with Guards(plan.task, record, acquired, ask, plan.options.get("rebuildable", ())) as checks:
        guards.enforce(checks.inspect(agents)[1], force)
        retiring.stop(plan, agents)
        # An agent can write and commit while it dies.
        tree, findings = checks.inspect(agents)
        guards.enforce(findings, force)
    if tree.admin and tree.path.is_dir() and not tree.contents.whole:
        unwatched = [*tree.contents.unwatched, *contents.filtered(tree.path)]
        tree = tree._replace(contents=tree.contents._replace(unwatched=unwatched))
    salvage = Salvage.new(plan.task)
    acquired = acquired._replace(phase=REMOVING, salvage=salvage.name, worktree=str(tree.path))
    kept = tree.contents.irreplaceable
    plan.facts.update(
        worktree=str(tree.path),
        landed=checks.landed or "",
        overridden=[finding.reason for finding in findings],
        kept=kept,
        dropped=list(tree.contents.rebuildable),
        head=tree.head or tree.tip or "",
    )
    what = f"the commits{f' and {abridged(kept, 5)}' if kept else ''}"
    taken = plan.do(f"salvage {what} to {salvage.path}", _salvage, tree, salvage, acquired, plan.facts)
    _remove(plan, tree.project, acquired, taken or Snapshot("", tree.head, tree.tip, "", kept))
    return salvage


def _salvage(tree: Worktree, salvage: Salvage, acquired: Acquisition, facts: Result) -> Snapshot:
    with salvage.taking() as manifest:
        taken = snapshot.take(tree, salvage)
        manifest.update(acquisition=acquired._asdict(), snapshot=taken._asdict(), facts=facts)
    acquired.save(salvage.task)
    return taken


def _resume_removal(plan: Plan, acquired: Acquisition, agents: list[Agent]) -> Salvage | None:
    """Finish a removal that was interrupted. If anybody has worked in the tree since, it must start again instead."""
    salvage, path = Salvage(plan.task, acquired.salvage), files.real(acquired.worktree)
    if not salvage.manifest() or acquisition.claimants(plan.task, path):
        return None
    was, taken = snapshot.described_by(salvage)
    if was.worktree != str(path):
        return None
    project = Project(files.real(acquired.project))
    provider = providers.named(acquired.provider)(plan.task, project)
    if provider.holds(acquired):
        admin = project.linked_worktrees().get(path)
        if admin and Git(admin).commits("HEAD")[0] not in (None, taken.head):
            return None
        if os.path.lexists(path):
            if not _only_remains(project, taken, salvage, path):
                return None
            found = guards.about_processes(plan.task, agents, path, not provider.ends_processes)
            guards.enforce(found, bool(plan.options.get("force")))
    _remove(plan, project, acquired._replace(worktree=str(path)), taken)
    return salvage


def _only_remains(project: Project, taken: Snapshot, salvage: Salvage, path: Path) -> bool:
    # A clone that somebody has made at the same path has a directory there, and is not ours.
    return path.is_dir() and not (path / ".git").is_dir() and snapshot.covers(project, taken, salvage, path)


def _remove(plan: Plan, project: Project, acquired: Acquisition, taken: Snapshot) -> None:
    provider, path = providers.named(acquired.provider)(plan.task, project), Path(acquired.worktree)
    if provider.holds(acquired) and (os.path.lexists(path) or path in project.linked_worktrees()):
        plan.do(f"remove the worktree {path}", provider.release, acquired, taken.kept)
    if taken.tip and acquired.owns_branch:
        _delete_branch(plan, project, acquired, taken.tip)


def _delete_branch(plan: Plan, project: Project, acquired: Acquisition, pinned: str) -> None:
    branch = acquired.branch
    try:
        default = plan.call.once(("default", project.path), lambda: base.local_default(project))
        if branch in (acquired.base_branch, default):
            return
    except CrewError as error:
        plan.warnings.append(f"the branch {branch} was kept, since the default branch is unknown: {error.found}")
        return
    (tip,) = project.git.commits(f"refs/heads/{branch}")
    with project.locked():  # Git reads every worktree for this, and fails on one that is half removed.
        checkout = project.checkout_of(branch)
    if tip == pinned and checkout in (None, Path(acquired.worktree)):
        plan.do(f"delete the branch {branch}", project.delete_branch, branch, tip)
    elif tip:
        plan.warnings.append(f"the branch {branch} was kept: it has moved, or is checked out elsewhere")
