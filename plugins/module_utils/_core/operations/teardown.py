"""Ending a task: guards, stop the agent, guards again, salvage, remove, retire.

Options: force, rebuildable.
"""

from __future__ import annotations

import os
from pathlib import Path

from ..harnesses.agent import Agent
from ..home import acquisition, gate
from ..home import record as records
from ..home.acquisition import ACQUIRING, REMOVING, RESTORING, RETIRING, Acquisition
from ..home.record import Record
from ..home.salvage import Salvage
from ..host import files
from ..text import abridged
from ..worktrees import base, landing, providers, snapshot
from ..worktrees.base import Advertised
from ..worktrees.git import Git
from ..worktrees.project import Project
from ..worktrees.snapshot import Snapshot, Worktree
from . import acquire, guards, retiring
from .guards import Guards
from .plan import Call, Plan, Result
from .secondmates import dismissal


def run(call: Call) -> Result:
    gate.refuse_validation_agents()
    if call.home.parent_route:
        return call.for_each(lambda plan: dismissal.for_remote_parent(plan, run), call.entries())
    call.home.require()
    return call.for_each(_tear_down, call.entries())


def _tear_down(plan: Plan) -> None:
    task = plan.task
    with plan.controlling():
        record = records.load(task)
        acquired = acquisition.load(task, record)
        agents = [] if record and records.is_remote(record) else guards.agents_of(task, record)
        if acquired and acquired.phase == RESTORING:
            acquired.require_settled(task)
        if acquired and acquired.phase == ACQUIRING:
            acquired = _interrupted_acquisition(plan, acquired)
        if acquired and acquired.phase == RETIRING:
            retiring.retire(plan, record, agents, Salvage(task, acquired.salvage))
        elif record and records.is_secondmate(record):
            dismissal.dismiss(plan, record, agents, run)
        elif acquired:
            retiring.retire(plan, record, agents, _give_up_worktree(plan, record, acquired, agents))
        else:
            retiring.retire_leftovers(plan, agents)


def _interrupted_acquisition(plan: Plan, intent: Acquisition) -> Acquisition | None:
    provider = providers.named(intent.provider)(plan.task, Project(Path(intent.project)))
    acquired = acquire.recovered(intent, provider)
    if acquired is None:
        retiring.stop(plan, [])
        plan.quietly(provider.tidy)
    return acquired


def _give_up_worktree(plan: Plan, record: Record | None, acquired: Acquisition, agents: list[Agent]) -> Salvage:
    if acquired.phase == REMOVING and _untouched_since_salvage(plan, acquired):
        salvage = Salvage(plan.task, acquired.salvage)
        _remove(plan, Project(files.real(acquired.project)), acquired, Snapshot(**salvage.manifest()["snapshot"]))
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
    taken = plan.do(f"salvage {what} to {salvage.path}", _salvage, tree, salvage, acquired)
    _remove(plan, tree.project, acquired, taken or Snapshot("", tree.head, tree.tip, "", kept, ()))
    return salvage


def _salvage(tree: Worktree, salvage: Salvage, acquired: Acquisition) -> Snapshot:
    with salvage.taking() as manifest:
        taken = snapshot.take(tree, salvage)
        manifest.update(acquisition=acquired._asdict(), snapshot=taken._asdict())
    acquired.save(salvage.task)
    return taken


def _untouched_since_salvage(plan: Plan, acquired: Acquisition) -> bool:
    """Whether a removal that was interrupted can go on. If anybody has worked in the tree since, it starts again."""
    manifest, tree = Salvage(plan.task, acquired.salvage).manifest(), Path(acquired.worktree)
    if not manifest or tree.is_symlink() or manifest["acquisition"]["worktree"] != acquired.worktree:
        return False
    project = Project(files.real(acquired.project))
    if not tree.is_dir() or not providers.named(acquired.provider)(plan.task, project).holds(acquired):
        return True
    admin = project.linked_worktrees().get(tree)
    if admin is None or Git(admin).commits("HEAD")[0] not in (None, manifest["snapshot"]["head"]):
        return False
    salvaged = plan.task.acquired.stat().st_mtime_ns
    entries = (entry for entry in files.walk(tree) if not entry.is_dir(follow_symlinks=False))
    return all(entry.stat(follow_symlinks=False).st_ctime_ns <= salvaged for entry in entries)


def _remove(plan: Plan, project: Project, acquired: Acquisition, taken: Snapshot) -> None:
    provider, path = providers.named(acquired.provider)(plan.task, project), Path(acquired.worktree)
    if provider.holds(acquired) and (os.path.lexists(path) or path in project.linked_worktrees()):
        plan.do(f"remove the worktree {path}", provider.release, acquired, taken.kept)
    branch = acquired.branch
    if not (taken.tip and acquired.owns_branch) or branch in (acquired.base_branch, base.local_default(project)):
        return
    (tip,) = project.git.commits(f"refs/heads/{branch}")
    if tip == taken.tip and project.checkout_of(branch) in (None, path):
        plan.do(f"delete the branch {branch}", project.delete_branch, branch, tip)
    elif tip:
        plan.warnings.append(f"the branch {branch} was kept: it has moved, or is checked out elsewhere")
