"""Undoing a teardown. Nothing is overwritten, and the salvage stays until it is purged.

Options: salvage (its name; by default the newest).
"""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import CrewError, Finding, Refusal
from ..home import acquisition, gate
from ..home import record as records
from ..home import salvage as salvages
from ..home.acquisition import ORCA, READY, RESTORING, Acquisition
from ..home.record import Record
from ..home.salvage import Salvage
from ..host import files
from ..worktrees import providers, revival, snapshot
from ..worktrees.git import Git
from ..worktrees.project import Project
from ..worktrees.snapshot import Snapshot
from .plan import Call, Plan, Result
from .secondmates import dismissal

_OF_A_POOLED_TREE = (acquisition.LEASE_KEY, acquisition.ORCA_WORKTREE_KEY)
_OF_AN_ORCA_TERMINAL = ("backend", "terminal", "bosun_token")
_NEVER_OVERWRITES = "A restore never overwrites. Move it out of the way first."


def run(call: Call) -> Result:
    gate.refuse_validation_agents()
    if call.home.parent_route:
        return call.for_each(lambda plan: dismissal.recall_for_remote_parent(plan, run), call.entries())
    call.home.require()
    return call.for_each(_restore, call.entries())


def _restore(plan: Plan) -> None:
    task = plan.task
    with plan.controlling():
        current = acquisition.stored(task)
        resuming = bool(current and current.phase == RESTORING)
        if current and not resuming:
            current.require_settled(task)
            if current.salvage and plan.options.get("salvage", current.salvage) == current.salvage:
                plan.facts["worktree"] = current.worktree
                plan.summary = "has been restored"
                return
        salvage = _chosen(plan, current.salvage if current and resuming else plan.options.get("salvage"))
        there = [str(path) for path in (task.meta, task.acquired, task.inbox, task.status) if os.path.lexists(path)]
        if there and not resuming:
            raise Refusal(Finding("task-exists", f"A task {task.id} exists", "Tear it down first.", there))
        manifest, record = salvage.manifest(), records.load(task, salvage.record)
        if record and records.is_secondmate(record):
            restored = dismissal.recall(plan, record, salvage, run)
        elif "snapshot" in manifest:
            restored = _restore_worktree(plan, salvage, resuming)
            record = record and _relocated(record, restored)
        else:
            raise CrewError("no-salvage", f"{salvage.path} holds no worktree.", "Copy what you need from it.")
        plan.do("bring back the record, the inbox and the ledger", _move_in, plan, salvage, record, restored)
    plan.facts.update(worktree=restored.worktree, salvage=str(salvage.path))
    next_step = f"`bosun relaunch {plan.id}` starts its agent" if record else "it had no agent yet"
    plan.summary = f"restored to {restored.worktree}; {next_step}"


def _chosen(plan: Plan, name: str | None) -> Salvage:
    held = salvages.every(plan.home, plan.task.id)
    wanted = [salvage for salvage in held if name in (None, salvage.name)]
    if not wanted:
        which = f"salvage {name}" if name else "salvage"
        nearest = None if held else plan.task.nearest(files.names(plan.home.salvage))
        hint = f"Did you mean {nearest}?" if nearest else "`bosun purge` lists what is held."
        raise CrewError("no-salvage", f"There is no {which} of {plan.id}.", hint)
    # A stray ledger line after a teardown makes a salvage of its own, which must not hide the task's.
    return next((each for each in wanted[::-1] if each.record.exists() or "snapshot" in each.manifest()), wanted[-1])


def _restore_worktree(plan: Plan, salvage: Salvage, resuming: bool) -> Acquisition:
    was, taken = snapshot.described_by(salvage)
    project, restored = Project(files.real(was.project)), was._replace(phase=RESTORING)
    if providers.named(was.provider).keeps_the_path:
        own_place = files.real(plan.home.worktrees) / plan.id
        restored = restored._replace(provider=providers.GIT, worktree=str(own_place), keys={})
    path = Path(restored.worktree)
    registered = path in project.linked_worktrees()
    if (os.path.lexists(path) and not (resuming and registered)) or (registered and not resuming):
        raise Refusal(Finding("target-exists", f"{path} exists, or is a worktree", _NEVER_OVERWRITES))
    branches, attached = _branches(project, was, taken, path)
    plan.quietly(restored.save, plan.task)
    for name, commit in branches.items():
        if name == was.branch and commit == taken.tip:
            plan.do(f"create the branch {name}", revival.recreate_own_branch, project, name, taken, salvage)
        else:
            plan.do(f"create the branch {name}", revival.create_branch, project, name, commit)
    if not path.exists():
        if registered:
            plan.quietly(project.remove_worktree, path)
        plan.do(f"restore the worktree {path}", revival.put_back, project, taken, salvage, Path(was.worktree), path)
    if not attached:
        plan.quietly(Git(path), "update-ref", "--no-deref", "HEAD", str(taken.head))
        plan.warnings.append(f"HEAD is detached, since {taken.on_branch} has moved or is checked out elsewhere")
    return restored


def _branches(project: Project, was: Acquisition, taken: Snapshot, path: Path) -> tuple[dict[str, str], bool]:
    """The branches to create, and whether HEAD can go back on the one that it was on."""
    wanted = {name: tip for name, tip in ((taken.on_branch, taken.head), (was.branch, taken.tip)) if name and tip}
    if not wanted and not taken.admin:
        raise CrewError("no-salvage", "The worktree and its branch were gone before the teardown.", "Spawn it anew.")
    if None in project.git.commits(*filter(None, (taken.head, taken.tip))):
        found = f"{project.path} no longer has the salvaged commits."
        raise CrewError("salvage-incomplete", found, "Put the original project back; a new clone lacks them.")
    now = dict(zip(wanted, project.git.commits(*(f"refs/heads/{name}" for name in wanted))))
    taken_over = [n for n in wanted if now[n] not in (None, wanted[n]) or project.checkout_of(n) not in (None, path)]
    if was.branch in taken_over and was.owns_branch:
        found = f"The branch {was.branch} exists at another commit, or is checked out"
        raise Refusal(Finding("branch-exists", found, _NEVER_OVERWRITES))
    return {name: tip for name, tip in wanted.items() if now[name] is None}, taken.on_branch not in taken_over


def _relocated(record: Record, restored: Acquisition) -> Record:
    stale = (*_OF_A_POOLED_TREE, *(_OF_AN_ORCA_TERMINAL if record.get("backend") == ORCA else ()))
    return {**{key: value for key, value in record.items() if key not in stale}, **restored.record_keys()}


def _move_in(plan: Plan, salvage: Salvage, record: Record | None, restored: Acquisition) -> None:
    task = plan.task
    with plan.patiently_locked(task.meta_lock):
        # Once the record is there, steers may have arrived in the inbox.
        if not task.meta.exists():
            for target, source in salvage.belongings():
                files.remove_tree(target)
                if source.exists():
                    files.copy(source, target, skip=("*.lock", "*.lock.*"))
            if record:
                files.write(task.meta, records.render(record))
    restored._replace(phase=READY).save(task)
