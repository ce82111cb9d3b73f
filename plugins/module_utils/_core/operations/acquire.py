"""Giving a task its worktree.

Options: project, base, provider, backend, timeout, fetch.
"""

from __future__ import annotations

import time
from functools import cached_property
from pathlib import Path

from .. import backends
from ..errors import CrewError, Finding, Refusal, UsageError
from ..home import acquisition, gate
from ..home import record as records
from ..home.acquisition import ACQUIRING, FRESHENING, READY, Acquisition
from ..home.layout import storable
from ..host import files, reaper
from ..text import without_credentials
from ..worktrees import base as bases
from ..worktrees import freshen, identity, providers
from ..worktrees import project as projects
from ..worktrees.base import Base
from ..worktrees.git import Git
from ..worktrees.project import Project
from ..worktrees.providers.base import Provider, Tree
from .plan import Call, Plan, Result
from .wishes import text_option

_SECONDS_TO_ACQUIRE = 60
_BRANCHES_BEFORE = "branches_before"


def run(call: Call) -> Result:
    gate.refuse_validation_agents()
    return call.for_each(_acquire, call.entries())


def _acquire(plan: Plan) -> None:
    if plan.lacks_folders(plan.home):
        _check_first(plan)
    plan.create_home(plan.home)
    with plan.controlling():
        acquired = _known(plan)
        if acquired and acquired.phase == READY:
            require_present(plan, acquired.worktree)
            plan.summary = f"has its worktree, {acquired.worktree}"
        else:
            acquired = _Request(plan, acquired).fulfil()
            plan.summary = f"acquired {acquired.worktree or 'a worktree'}"
    plan.facts.update(
        {key: getattr(acquired, key) for key in ("worktree", "project", "provider", "branch", "base_commit")}
    )


def _check_first(plan: Plan) -> None:
    """Bad input must not leave a new home behind. Without a home there is no lock to hold meanwhile."""
    try:
        _Request(plan, None).check()
    except CrewError:
        if _known(plan) is None:
            raise


def _known(plan: Plan) -> Acquisition | None:
    record = records.load(plan.task)
    if record and records.is_secondmate(record):
        raise Refusal(Finding("id-taken", f"{plan.id} is a secondmate", "Use another id."))
    acquired = acquisition.load(plan.task, record)
    if acquired:
        acquired.require_settled(plan.task)
        wanted, path = text_option(plan.options, "project"), files.real(acquired.project)
        if wanted and projects.locate(plan.home, wanted) != path:
            found = f"Task {plan.id} belongs to {acquired.project}, not {without_credentials(wanted)}"
            raise Refusal(Finding("project-conflict", found, "Use another id, or tear that task down."))
        if wanted and projects.is_url(wanted):
            _project(plan, path).require_clone_of(wanted)
    return acquired


def _project(plan: Plan, path: Path) -> Project:
    return plan.call.once(("project", path), lambda: Project(path))


def require_own_tree(plan: Plan, acquired: Acquisition) -> None:
    """Refuse a worktree that has stopped being the task's since it was acquired."""
    project, tree = _project(plan, files.real(acquired.project)), files.real(acquired.worktree)
    identity.prove(plan.task, project, tree)
    # Without a key of the provider's, such as a lease, there is nothing to ask it about.
    if acquired.keys and not providers.named(acquired.provider)(plan.task, project).holds(acquired):
        found = f"{tree} is no longer leased to {plan.id}, and may be somebody else's"
        raise Refusal(Finding("lease-lost", found, "Tear the task down with force, then spawn it again."))


def require_present(plan: Plan, worktree: str) -> None:
    if not Path(worktree).is_dir():
        found = f"The worktree of {plan.id}, {worktree}, is gone."
        raise CrewError("worktree-missing", found, f"Put it back, or run `bosun teardown {plan.id}` first.")


def _with_tree(intent: Acquisition, tree: Tree) -> Acquisition:
    branch = Git(tree.path).branch() or intent.branch
    return intent._replace(
        phase=FRESHENING,
        worktree=str(files.real(tree.path)),
        keys=tree.keys,
        branch=branch,
        owns_branch=branch not in intent.keys.get(_BRANCHES_BEFORE, "").split(),
    )


def recovered(intent: Acquisition, provider: Provider) -> Acquisition | None:
    """What an acquisition that was killed had got by then. Changes nothing."""
    tree = provider.recover(intent.keys)
    return _with_tree(intent, tree) if tree else None


class _Request:
    def __init__(self, plan: Plan, unfinished: Acquisition | None) -> None:
        self.plan = plan
        self.task = plan.task
        self.unfinished = unfinished
        self.source = unfinished.project if unfinished else text_option(plan.options, "project") or ""
        self.wanted_base = text_option(plan.options, "base") or ""
        if not self.source:
            raise UsageError("no-project", f"Task {plan.id} has no project.", "Give a path, a name or a URL.")
        self.timeout = plan.options.get("timeout", _SECONDS_TO_ACQUIRE)
        if self.timeout <= 0:
            raise UsageError("invalid-setting", "The time limit is not positive.", "Give it in seconds.")
        self.path = projects.locate(plan.home, self.source)
        self.is_url = projects.is_url(self.source)
        self.to_clone = self.is_url and plan.call.once(("absent", self.path), lambda: not self.path.exists())

    @cached_property
    def provider_name(self) -> str:
        if self.unfinished:
            return self.unfinished.provider
        backend = backends.named(backends.chosen(self.plan.home, self.plan.options.get("backend")))
        return providers.chosen(self.plan.home, self.path, self.plan.options.get("provider"), backend.provider)

    @cached_property
    def project(self) -> Project:
        project = _project(self.plan, self.path)
        if self.is_url:
            project.require_clone_of(self.source)
        return project

    @cached_property
    def provider(self) -> Provider:
        return providers.named(self.provider_name)(self.task, self.project)

    @cached_property
    def base(self) -> Base:
        """As the remote names it; it may not have been fetched yet."""
        wanted, fetch = self.wanted_base, self.plan.options.get("fetch", True)
        return self.plan.call.once(("base", self.path, wanted), lambda: bases.find(self.project, wanted, fetch))

    def check(self) -> Acquisition:
        """Raise what can be known beforehand, and return as much of the result as can be."""
        if self.unfinished and self.unfinished.phase == FRESHENING:
            require_present(self.plan, self.unfinished.worktree)
            require_own_tree(self.plan, self.unfinished)
            self._must_move(self.unfinished, self.base)
            return self.unfinished
        providers.named(self.provider_name).check(self.task, self.path)
        foreseen = Acquisition(READY, str(self.path), self.provider_name, branch=self.task.branch)
        if self.to_clone:
            request = (self.source, self.wanted_base)
            self.plan.call.once(("cloneable", request), lambda: bases.check_before_cloning(*request))
            return foreseen
        foreseen = foreseen._replace(base_commit=self.base.commit)
        # What a killed run left would be in the way; `_resume` looks once that is cleared.
        return foreseen if self.unfinished else foreseen._replace(worktree=str(self.provider.foresee(self.base) or ""))

    def fulfil(self) -> Acquisition:
        plan, foreseen = self.plan, self.check()
        if self.to_clone:
            plan.do(f"clone {without_credentials(self.source)} to {self.path}", self._clone)
        return plan.do(f"acquire a worktree of {self.path} through {self.provider_name}", self._apply) or foreseen

    def _clone(self) -> None:
        projects.clone(self.source, self.path)
        self.provider.foresee(self.base)

    def _must_move(self, acquired: Acquisition, base: Base) -> bool:
        return not self.provider.starts_at_base and freshen.must_move(self.project, acquired, base)

    def _apply(self) -> Acquisition:
        base = self.base
        if base.refspec:
            base = self.plan.call.once(("fetch", self.path, base), lambda: bases.fetch(self.project, self.base))
        acquired = self.unfinished
        if acquired is None or acquired.phase == ACQUIRING:
            acquired = self._resume(acquired) or self._obtain(base)
        tree, since = Path(acquired.worktree), time.time()
        if moves := self._must_move(acquired, base):
            freshen.move(tree, base, self.task.marker)
        if not self.provider.starts_at_base:
            acquired = acquired._replace(base_branch=base.branch, base_commit=base.commit)
        # Moving the tree has run the project's hooks again.
        if self.provider.furnish(tree) or moves:
            acquired = acquired._replace(provided={**acquired.provided, **freshen.left_by_provider(tree, since)})
        return acquired._replace(phase=READY).save(self.task)

    def _resume(self, intent: Acquisition | None) -> Acquisition | None:
        if intent is None:
            return None
        if acquired := recovered(intent, self.provider):
            return self._claim(intent, acquired)
        self._give_up()
        self.provider.foresee(self.base)
        return None

    def _obtain(self, base: Base) -> Acquisition:
        notes = dict(self.provider.notes())
        if not self.provider.starts_at_base:
            notes[_BRANCHES_BEFORE] = " ".join(self.project.branches())
        intent = Acquisition(
            ACQUIRING,
            str(self.path),
            self.provider_name,
            branch=self.task.branch,
            base_branch=base.branch,
            base_commit=base.commit,
            keys=notes,
            started=time.time(),
        ).save(self.task)
        try:
            tree = self.provider.acquire(base, self.timeout)
        except CrewError:
            if not self.provider.recover(notes):
                files.remove(self.task.acquired)
            raise
        return self._claim(intent, _with_tree(intent, tree))

    def _claim(self, intent: Acquisition, acquired: Acquisition) -> Acquisition:
        tree = Path(acquired.worktree)
        leaves_files = self.provider.leaves_files(tree)
        with self.plan.patiently_locked(self.plan.home.task_set_lock):
            try:
                identity.prove(self.task, self.project, storable(tree))
            except (Refusal, UsageError):
                self._give_up()
                raise
            if not leaves_files:
                return acquired.save(self.task)
            # The phase moves on only with the provider's files, or a retry would take them for somebody's work.
            intent._replace(worktree=acquired.worktree).save(self.task)
        return acquired._replace(provided=freshen.left_by_provider(tree, acquired.started)).save(self.task)

    def _give_up(self) -> None:
        reaper.reap(self.task.marker)
        self.provider.tidy()
        files.remove(self.task.acquired)
