"""Has the work landed? Each proof is tried in turn, the cheapest first, and none changes the project."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from ..errors import CrewError
from ..host import files
from . import base
from .base import Advertised
from .git import Git
from .project import Project
from .scratch import Scratch

NO_COMMITS = "no-commits"
ANCESTOR = "ancestor"
CONTENT = "content"
REMOTE = "remote"

_REQUEST_HEADS = ("refs/pull/*/head", "refs/merge-requests/*/head")
_NEWEST_REQUESTS = 200
_SECONDS_TO_FETCH = 300

Ask = Callable[[Project, str], "Advertised | None"]


def ask_live(project: Project, remote: str) -> Advertised | None:
    try:
        return base.ask(project.git, remote, "refs/heads/*", *_REQUEST_HEADS)
    except CrewError:
        return None


class Landing(ExitStack):
    def __init__(self, project: Project, branch: str, base_commit: str, ask: Ask | None, temp: Path) -> None:
        """`branch` is the target, if one was recorded. Without `ask`, only local proofs are tried."""
        super().__init__()
        self.project = project
        self._recorded_branch = branch
        self._base_commit = base_commit
        self._ask = ask
        self._temp = temp
        self._proofs: dict[str, str | None] = {}
        self._fetched = False
        self.doubts: list[str] = []
        """Why a proof could not be tried."""

    @cached_property
    def target(self) -> str:
        return self._recorded_branch or base.local_default(self.project)

    def proof(self, tip: str, former_tips: Callable[[], Iterable[str]] = tuple) -> str | None:
        """How this commit has landed, or None. Earlier tips of its branch show work undone since it was merged."""
        if tip not in self._proofs:
            self._proofs[tip] = self._prove(tip, former_tips)
        return self._proofs[tip]

    def unlanded(self, tip: str) -> list[str]:
        landed = [*self._local_target, *self._remote_target, *self._base]
        return self._git.beyond([tip], landed, "--oneline", "--max-count=100")

    def _prove(self, tip: str, former_tips: Callable[[], Iterable[str]]) -> str | None:
        if tip == self._base_commit:
            return NO_COMMITS
        if self._held_by(self._local_target, tip):
            return ANCESTOR
        if self._remote_target != self._local_target and self._held_by(self._remote_target, tip):
            return ANCESTOR
        if self._held_by(self._base, tip):
            return NO_COMMITS
        if any(tip in live.refs.values() for live in self._live.values()):
            return REMOTE
        try:
            targets = dict.fromkeys([*self._remote_target, *self._local_target])
            self._fill_partial_clone(list(targets), tip)
            if any(self._scratch.absorbed(tip, target, former_tips) for target in targets):
                return CONTENT
        except CrewError as error:
            self.doubts.append(error.found)
        return REMOTE if self._on_a_remote(tip) else None

    @cached_property
    def _scratch(self) -> Scratch:
        return self.enter_context(Scratch(self.project, self._temp))

    @property
    def _git(self) -> Git:
        """Sees the project's objects, and whatever has been fetched for a proof."""
        return self._scratch.git if self._fetched else self.project.git

    def _held_by(self, tips: list[str], commit: str) -> bool:
        return self._git.holds(tips, commit)

    @cached_property
    def _base(self) -> list[str]:
        return self._present([self._base_commit] if self._base_commit else [])

    @cached_property
    def _local_target(self) -> list[str]:
        return self._present([f"refs/heads/{self.target}"])

    @cached_property
    def _live(self) -> dict[str, Advertised]:
        answers = {remote: self._ask(self.project, remote) if self._ask else None for remote in self.project.remotes}
        why = "reached" if self._ask else "asked"
        self.doubts += (f"the remote {remote} was not {why}" for remote, live in answers.items() if live is None)
        return {remote: live for remote, live in answers.items() if live}

    @cached_property
    def _remote_target(self) -> list[str]:
        remote = self.project.remote
        if remote is None:
            return []
        if live := self._live.get(remote):
            # A target that was merged and deleted, as in a stack of branches, passes its role to the default branch.
            names = [name for name in (f"refs/heads/{self.target}", f"refs/heads/{live.default}") if name in live.refs]
            return self._obtain(remote, names[:1])
        return self._present([f"refs/remotes/{remote}/{self.target}"])

    def _present(self, names: list[str]) -> list[str]:
        return [commit for commit in self.project.git.commits(*names) if commit]

    def _obtain(self, remote: str, names: list[str]) -> list[str]:
        """The commits of these refs of a remote, fetched into the scratch repository if the project lacks them."""
        tips = [self._live[remote].refs[name] for name in names]
        found = self._git.commits(*tips)
        if missing := [name for name, commit in zip(names, found) if commit is None]:
            self._fetch(remote, missing)
            found = self._git.commits(*tips)
        return [commit for commit in found if commit]

    def _fill_partial_clone(self, targets: list[str], tip: str) -> None:
        remote = self.project.remote
        partial = any(name.endswith(".promisor") for name in files.names(self.project.common / "objects" / "pack"))
        if partial and remote and remote in self._live and (lacking := self._scratch.lacking(targets, [tip])):
            # Told which commits we have, the remote would take their files for granted.
            self._fetch(remote, lacking, "-c", "fetch.negotiationAlgorithm=noop")

    def _fetch(self, remote: str, wanted: list[str], *settings: str) -> None:
        self._fetched = True
        fetch = (*settings, *base.FETCH, "--no-filter", "--stdin", "--", remote)
        if self._scratch.fetcher.attempt(*fetch, stdin="\n".join(wanted), timeout=_SECONDS_TO_FETCH).status:
            self.doubts.append(f"fetching from {remote} failed")

    def _on_a_remote(self, tip: str) -> bool:
        for remote, live in self._live.items():
            branches = [name for name in live.refs if name.startswith("refs/heads/")]
            numbered = ((re.fullmatch(r"refs/[a-z-]+/(\d+)/head", name), name) for name in live.refs)
            requests = sorted((int(match[1]), name) for match, name in numbered if match)[-_NEWEST_REQUESTS:]
            tips = self._obtain(remote, [*branches, *(name for _, name in requests)])
            if self._git.holds(tips, tip):
                return True
        return False
