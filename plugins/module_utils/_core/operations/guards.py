"""Every reason not to tear a task down, found without changing anything."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from ..backends.base import Presence
from ..errors import CrewError, Finding, Refusal, as_crew_error
from ..harnesses.agent import Agent
from ..home import record as records
from ..home import salvage
from ..home.acquisition import Acquisition
from ..home.layout import Task
from ..home.record import Record
from ..host import files, reaper
from ..worktrees import contents, identity, providers
from ..worktrees.contents import Contents
from ..worktrees.git import Git
from ..worktrees.landing import NO_COMMITS, Ask, Landing
from ..worktrees.project import Project
from ..worktrees.snapshot import Worktree

OR_FORCE = "or use force, which salvages it."
_SUBMODULE_WORK = "submodule-work"


def agents_of(task: Task, record: Record | None) -> list[Agent]:
    """The recorded agent, and that of a launch that was interrupted."""
    return [Agent(task, found) for found in (record, records.load(task, task.launching)) if found]


def unverified(what: str) -> Finding:
    return Finding("unverified", what.rstrip("."), "Mend that, or use force, which salvages what is there.", (), True)


def about_processes(
    task: Task, agents: Sequence[Agent], directory: Path | None, spares_them: bool = True
) -> list[Finding]:
    findings = [
        unverified(f"The terminal could not be checked: {agent.look.detail}")
        for agent in agents
        if agent.look.presence is Presence.UNKNOWN
    ]
    try:
        leaders = [leader for agent in agents for leader in agent.leaders()]
        others = reaper.bystanders(directory, task.marker, leaders) if directory else []
    except CrewError as error:
        blind = unverified(f"The processes could not be listed: {error.found}")
        return [*findings, blind if spares_them else blind._replace(hint=error.hint, forceable=False)]
    if others:
        hint = "Close them, or use force, which leaves them running." if spares_them else "Close them first."
        found = f"Processes that are not the task's are in {directory}"
        findings.append(Finding("foreign-process", found, hint, [*map(reaper.describe, others)], spares_them))
    return findings


def all_gone(acquired: Acquisition) -> list[Finding]:
    """A finding if neither the project nor the worktree is there. Nothing can then be proved, or harmed."""
    if os.path.lexists(acquired.project) or os.path.lexists(acquired.worktree):
        return []
    providers.named(acquired.provider)
    found = f"The project {acquired.project} and the task's worktree are both gone"
    return [Finding("unverified", found, "Put them back, or use force, which retires the task.", (), True)]


def _or_unverified(guard: Callable[..., list[Finding]], *arguments: object) -> list[Finding]:
    try:
        return guard(*arguments)
    except (CrewError, OSError) as error:
        return [unverified(as_crew_error(error).found)]


def _own_work(reason: str, place: str | Path, work: Sequence[str]) -> Finding:
    found = f"The repository in {place} has work of its own"
    return Finding(reason, found, f"Commit and push it, {OR_FORCE}", work, True)


def enforce(findings: Sequence[Finding], force: bool) -> None:
    if standing := [finding for finding in findings if not (force and finding.forceable)]:
        raise Refusal(*standing)


class Guards(ExitStack):
    """Raises at once if the worktree's identity cannot be proved; nothing else can then be asked of it."""

    def __init__(
        self, task: Task, record: Record | None, acquired: Acquisition, ask: Ask | None, rebuildable: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.task = task
        self.record = record or {}
        self.acquired = acquired
        self.path = files.real(acquired.worktree)
        self._rebuildable = (*contents.REBUILDABLE, *(files.read_lines(task.home.config / "rebuildable") or ()))
        self._rebuildable += tuple(rebuildable)
        provider = providers.named(acquired.provider)
        enforce(all_gone(acquired), force=False)
        try:
            self.project = Project(files.real(acquired.project))
        except CrewError as error:
            hint = "Nothing was touched. Put the project back, correct the task's record, or move the worktree away."
            raise Refusal(Finding(error.reason, error.found.rstrip("."), hint)) from None
        if os.path.islink(acquired.worktree):
            raise Refusal(Finding("not-a-worktree", f"{acquired.worktree} is a link", "Put the worktree back."))
        self.provider = provider(task, self.project)
        self.landing = Landing(self.project, acquired.base_branch, acquired.base_commit, ask, task.temp)
        self.enter_context(self.landing)
        self.landed: str | None = None
        """Which proof of landing holds."""

    @cached_property
    def held(self) -> bool:
        """False if the provider has handed the tree on. It is then somebody else's, and is left alone."""
        return self.provider.holds(self.acquired)

    def inspect(self, agents: Sequence[Agent]) -> tuple[Worktree, list[Finding]]:
        admin = identity.prove(self.task, self.project, self.path, may_be_gone=True) if self.held else None
        tree = Worktree(self.project, self.path, admin, None, self.acquired.branch, None, Contents())
        head, tip = tree.git.commits("HEAD", f"refs/heads/{tree.branch}")
        tree = tree._replace(head=head if admin else None, tip=tip)
        if self.held:
            found, findings = self._read(tree)
            tree = tree._replace(contents=found)
        else:
            findings = [unverified(f"{self.path} is no longer leased to the task, and will be left")]
        scout = records.is_scout(self.record)
        for guard in (self._report,) if scout else (self._files, self._operations, self._repositories, self._commits):
            findings += _or_unverified(guard, tree)
        where = self.path if self.held and self.path.is_dir() else None
        return tree, findings + about_processes(self.task, agents, where, not self.provider.ends_processes)

    def _read(self, tree: Worktree) -> tuple[Contents, list[Finding]]:
        try:
            if self.path.is_dir():
                return contents.inspect(self.path, self._rebuildable), []
            staged = ("diff-index", "--cached", "--name-only", "-z", "HEAD")
            return Contents(changed=tree.git.fields(*staged) if tree.head else ()), []
        except PermissionError as error:
            # Force would not help: what cannot be read cannot be salvaged.
            paths = [os.path.normpath(error.filename)]
            finding = Finding("unreadable", "Part of the worktree cannot be read", "Make it readable.", paths)
        except (CrewError, OSError) as error:
            finding = unverified(f"The worktree could not be read: {as_crew_error(error).found}")
        return contents.everything(self.path), [finding]

    def _report(self, tree: Worktree) -> list[Finding]:
        report = self.task.report
        written = (files.read(report) or "").strip("\ufeff \t\r\n")
        if written and not salvage.left_by_earlier_task(self.task, report, self.acquired.started):
            return []
        found = f"The scout has written no report to {report}"
        return [Finding("no-report", found, f"Ask it for one, {OR_FORCE}", (), True)]

    def _files(self, tree: Worktree) -> list[Finding]:
        paths = contents.not_provided(self.path, tree.contents.uncommitted, self.acquired.provided)
        hint = f"Commit and land the work, {OR_FORCE}"
        return [Finding("uncommitted-changes", "There are uncommitted changes", hint, paths, True)] if paths else []

    def _operations(self, tree: Worktree) -> list[Finding]:
        operations = contents.in_progress(tree.admin) if tree.admin else []
        hint = f"Finish or abort it, {OR_FORCE}"
        return [Finding("operation-in-progress", "Git is part way", hint, operations, True)] if operations else []

    def _repositories(self, tree: Worktree) -> list[Finding]:
        findings = []
        for reason, paths in ((_SUBMODULE_WORK, tree.contents.submodules), ("nested-repository", tree.contents.nested)):
            for path in paths:
                findings += _or_unverified(self._repository, tree, reason, path)
        return findings + _or_unverified(self._stranded_submodules, tree)

    def _repository(self, tree: Worktree, reason: str, path: str) -> list[Finding]:
        # Not its own work: what the base pins and, in a worktree of this very project, what the task has.
        base = self.acquired.base_commit or "HEAD"
        pinned = Git(self.path).attempt("rev-parse", "--verify", "--quiet", f"{base}:{path}").out.split()
        work = contents.unsaved_work(self.path / path, [*pinned, *filter(None, [tree.head])])
        return [_own_work(reason, path, work)] if work else []

    def _stranded_submodules(self, tree: Worktree) -> list[Finding]:
        stranded = contents.stranded_submodules(tree.admin / "modules") if tree.admin else ()
        return [_own_work(_SUBMODULE_WORK, place, work) for place, work in stranded if work]

    def _commits(self, tree: Worktree) -> list[Finding]:
        tips = dict.fromkeys(filter(None, (tree.tip, tree.head)))
        proofs = {tip: self.landing.proof(tip, tree.made_here) for tip in tips}
        unlanded = [tip for tip, proof in proofs.items() if proof is None]
        self.landed = None if unlanded else next((p for p in proofs.values() if p != NO_COMMITS), NO_COMMITS)
        if not unlanded:
            return []
        commits = list(dict.fromkeys(line for tip in unlanded for line in self.landing.unlanded(tip)))
        doubts = f" ({'; '.join(dict.fromkeys(self.landing.doubts))})" if self.landing.doubts else ""
        found = f"There are commits that have not landed on {self.landing.target}{doubts}"
        return [Finding("unlanded-commits", found, f"Merge or push the work, {OR_FORCE}", commits, True)]
