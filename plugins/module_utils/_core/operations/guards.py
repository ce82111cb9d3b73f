"""Every reason not to tear a task down, found without changing anything."""

from __future__ import annotations

import os
from collections.abc import Sequence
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


def agents_of(task: Task, record: Record | None) -> list[Agent]:
    """The recorded agent, and that of a launch that was interrupted."""
    return [Agent(task, found) for found in (record, records.load(task, task.launching)) if found]


def unverified(what: str) -> Finding:
    return Finding("unverified", what.rstrip("."), "Mend that, or use force, which salvages what is there.", (), True)


def about_processes(task: Task, agents: Sequence[Agent], directory: Path, spares_them: bool = True) -> list[Finding]:
    findings = [
        unverified(f"The terminal could not be checked: {agent.look.detail}")
        for agent in agents
        if agent.look.presence is Presence.UNKNOWN
    ]
    leaders = [leader for agent in agents for leader in agent.leaders()]
    if others := reaper.bystanders(directory, task.marker, leaders):
        hint = "Close them, or use force, which leaves them running." if spares_them else "Close them first."
        found = f"Processes that are not the task's are in {directory}"
        findings.append(Finding("foreign-process", found, hint, [*map(reaper.describe, others)], spares_them))
    return findings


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
        try:
            self.project = Project(files.real(acquired.project))
        except CrewError as error:
            hint = "Nothing was touched. Put the project back, or correct the task's record."
            raise Refusal(Finding(error.reason, error.found.rstrip("."), hint)) from None
        if os.path.islink(acquired.worktree):
            raise Refusal(Finding("not-a-worktree", f"{acquired.worktree} is a link", "Put the worktree back."))
        self.provider = provider(task, self.project)
        self.landing = Landing(self.project, acquired.base_branch, acquired.base_commit, ask)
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
        findings = [] if self.held else [unverified(f"{self.path} is no longer leased to the task, and will be left")]
        present = self.held and self.path.is_dir()
        if present:
            try:
                tree = tree._replace(contents=contents.inspect(self.path, self._rebuildable))
            except (CrewError, OSError) as error:
                findings.append(unverified(f"The worktree could not be read: {as_crew_error(error).found}"))
                tree = tree._replace(contents=contents.everything(self.path))
        scout = records.is_scout(self.record)
        for guard in (self._report,) if scout else (self._files, self._operations, self._repositories, self._commits):
            try:
                findings += guard(tree)
            except (CrewError, OSError) as error:
                findings.append(unverified(as_crew_error(error).found))
        where = self.path if present else Path(os.devnull)
        return tree, findings + about_processes(self.task, agents, where, not self.provider.ends_processes)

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
        for reason, paths in (
            ("submodule-work", tree.contents.submodules),
            ("nested-repository", tree.contents.nested),
        ):
            for path in paths:
                # Not its own work: what the base pins and, in a worktree of this very project, what the task has.
                base = self.acquired.base_commit or "HEAD"
                pinned = Git(self.path).attempt("rev-parse", "--verify", "--quiet", f"{base}:{path}").out.split()
                if work := contents.unsaved_work(self.path / path, [*pinned, *filter(None, [tree.head])]):
                    found = f"The repository in {path} has work of its own"
                    findings.append(Finding(reason, found, f"Commit and push it, {OR_FORCE}", work, True))
        return findings

    def _commits(self, tree: Worktree) -> list[Finding]:
        tips = dict.fromkeys(filter(None, (tree.tip, tree.head)))
        proofs = {tip: self.landing.proof(tip, tree.former_tips) for tip in tips}
        unlanded = [tip for tip, proof in proofs.items() if proof is None]
        self.landed = None if unlanded else next((p for p in proofs.values() if p != NO_COMMITS), NO_COMMITS)
        if not unlanded:
            return []
        commits = list(dict.fromkeys(line for tip in unlanded for line in self.landing.unlanded(tip)))
        doubts = f" ({'; '.join(dict.fromkeys(self.landing.doubts))})" if self.landing.doubts else ""
        found = f"There are commits that have not landed on {self.landing.target}{doubts}"
        return [Finding("unlanded-commits", found, f"Merge or push the work, {OR_FORCE}", commits, True)]
