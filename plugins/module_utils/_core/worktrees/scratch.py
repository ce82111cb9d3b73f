"""Finding a branch's content in the history of its target, after a squash, a rebase or a cherry-pick.

Work landed at commit C if merging it into C changes nothing. Looking at each C, and not only at the tip, finds work
that the target has since edited, moved or deleted.

The merges run in a throwaway repository that borrows the project's objects. So nothing is written to the project, and
its merge drivers, of which `merge=ours` would fake a landing, do not apply.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from ..errors import CrewError
from ..host import files
from .git import Git
from .project import Project

_NO_CONFIGURATION = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
}
_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames")
_CHANGE = re.compile(r":\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0")
_BATCH = 200
_MOST_STATES = 200
_MOST_PATHS = 500
"""Git compares each entry with each path, so beyond this it is quicker to look at every commit."""

Changes = dict[str, tuple[str, str]]


def _changes(raw: str) -> Changes:
    return {path: (mode, oid) for mode, oid, path in _CHANGE.findall(raw)}


class Scratch(ExitStack):
    def __init__(self, project: Project, temp: Path) -> None:
        """It is named after the task's temp directory, so that a teardown clears one that a killed run left."""
        super().__init__()
        path = Path(self.enter_context(tempfile.TemporaryDirectory(prefix=f"{temp.name}-", dir=temp.parent)))
        options = ("--git-dir=.", "-c", f"core.attributesFile={os.devnull}", "-c", "core.fsync=none")
        self.git = Git(path, options, _NO_CONFIGURATION)
        object_format = project.git("rev-parse", "--show-object-format")
        self.git("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
        (path / "objects" / "info" / "alternates").write_bytes(os.fsencode(project.common / "objects") + b"\n")
        if (project.common / "shallow").exists():
            files.copy(project.common / "shallow", path / "shallow")
        self.fetcher = project.git.using(GIT_OBJECT_DIRECTORY=str(path / "objects"))
        """Has the project's remotes and credentials, and stores what it fetches here."""

    def lacking(self, tips: Sequence[str], others: Sequence[str]) -> list[str]:
        """The trees and files of these commits that a partial clone has left on its remote."""
        listed = self.git.beyond(tips, others, "--objects", "--no-object-names", "--missing=print")
        return [line[1:] for line in listed if line.startswith("?")]

    def absorbed(self, tip: str, target: str, former_tips: Callable[[], Iterable[str]]) -> bool:
        fork = self.git.attempt("merge-base", tip, target).out.strip()
        if not fork:
            return False
        change = self._difference(fork, tip)
        if not change:
            return self._only_caught_up(tip, target, former_tips)
        earlier: list[str] | None = None
        for _, stand_in in self._holding(tip, fork, self._candidates(fork, target, change)):
            if earlier is None:
                earlier = self._earlier_states(fork, tip, target, former_tips())
            if not self._undone_since(stand_in, tip, earlier):
                return not self._missed_an_undo(fork, target, tip, earlier)
        return False

    def _difference(self, old: str, new: str) -> Changes:
        return _changes(self.git("diff-tree", "-r", *_RAW, old, new))

    def _holding(self, work: str, fork: str, batches: Iterable[list[str]]) -> Iterator[tuple[str, str]]:
        """Each commit that the work adds nothing to, with a stand-in that has its tree."""
        for commits in batches:
            # Put straight on the fork, or each merge would walk the target's history to find it again.
            stand_ins = self._commit([(f"{commit}^{{tree}}", fork) for commit in commits])
            unchanged = {stand_in for stand_in, _ in self._unchanged_by([(each, work) for each in stand_ins])}
            yield from (pair for pair in zip(commits, stand_ins) if pair[1] in unchanged)

    def _only_caught_up(self, tip: str, target: str, former_tips: Callable[[], Iterable[str]]) -> bool:
        """Commits that add up to no change have not landed, unless the last only merged the target, after a squash."""
        _, *parents = self.git("rev-list", "--parents", "--max-count=1", tip).split()
        if len(parents) != 2 or not self.git.holds([target], parents[1]):
            return False
        return self.git.holds([target], parents[0]) or self.absorbed(parents[0], target, former_tips)

    def _candidates(self, since: str, target: str, change: Changes) -> Iterator[list[str]]:
        """The commits at which the work can have landed, in batches, the likeliest first."""
        yield [target]
        span = ("--ancestry-path", "--topo-order", "--reverse", "--stdin")
        paths = [path for path in change if "\n" not in path]
        narrow = len(paths) == len(change) <= _MOST_PATHS
        stdin = "\n".join([f"{since}..{target}", *(["--", *paths] if narrow else []), ""])
        # Against each parent of a merge, since the fork may lie behind any of them.
        options = ("--full-history", "--diff-merges=separate", "--format=%x00%x00%H", *_RAW)
        entries = re.split(r"\0\0([0-9a-f]{40,})\0", self.git("log", *span, *options, stdin=stdin))
        exact: list[str] = []
        other: list[str] = []
        moved, untouched = False, set(change)
        for commit, raw in zip(entries[1::2], entries[2::2]):
            touched = {path: entry for path, entry in _changes(raw).items() if path in change}
            moved = moved or any(entry[0] == "000000" and entry != change[path] for path, entry in touched.items())
            untouched.difference_update(touched)
            # The work cannot be there until each of its paths has changed.
            if touched and not untouched:
                (exact if any(change[path] == entry for path, entry in touched.items()) else other).append(commit)
        # If the target renamed one of the files first, the work landed on a path that it never touched.
        rest = self.git.beyond([target], [since], "--ancestry-path", "--reverse") if moved else other
        for commits in (exact[::-1], rest):
            for start in range(0, len(commits), _BATCH):
                yield commits[start : start + _BATCH]

    def _merge(self, pairs: Sequence[tuple[str, str]]) -> list[str | None]:
        """The tree that each merge gives, or None for a conflict."""
        if not pairs:
            return []
        stdin = "".join(f"{ours} {theirs}\n" for ours, theirs in pairs)
        merged = self.git.attempt("merge-tree", "--stdin", "--no-messages", "--name-only", stdin=stdin)
        if merged.status == 129:
            raise CrewError("git-too-old", "finding squashed or rebased work takes git 2.39 or later", "")
        results = [entry.split("\0") for entry in merged.out.split("\0\0") if entry]
        if merged.status or len(results) != len(pairs):
            raise CrewError("git-failed", f"git could not compare the content ({merged.err.strip()})", "")
        return [tree if clean == "1" else None for clean, tree, *_ in results]

    def _unchanged_by(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        """The pairs whose second commit adds nothing to the first."""
        if not pairs:
            return []
        trees = self.git.objects(*(f"{ours}^{{tree}}" for ours, _ in pairs))
        return [pair for pair, tree, merged in zip(pairs, trees, self._merge(pairs)) if tree and merged == tree[0]]

    def _earlier_states(self, fork: str, tip: str, target: str, former_tips: Iterable[str]) -> list[str]:
        """What the branch was before, each put on top of today's fork so that only its own change shows."""
        made = [commit for commit in self.git.commits(*former_tips) if commit]
        own = {*made, *self.git.beyond([tip, *made], [fork, target])} - {tip}
        # A state that was built on later work of the target's, as in an aborted rebase, would count that as undone.
        others: set[str] = set()
        commits = []
        for line in self.git.beyond([tip, *made], [fork], "--parents", "--topo-order", "--reverse"):
            commit, *parents = line.split()
            if commit in own and parents and others.isdisjoint(parents):
                commits.append(commit)
            elif commit != tip:
                others.add(commit)
        commits = commits[-_MOST_STATES:]
        now = self.git.objects(f"{fork}^{{tree}}", f"{tip}^{{tree}}")
        trees = set(self._merge([(fork, commit) for commit in commits])) - {found[0] for found in now if found}
        return self._commit([(tree, fork) for tree in trees if tree])

    def _undone_since(self, landed: str, tip: str, earlier: list[str]) -> bool:
        """Whether the target took an earlier state of the branch, part of which the branch has since taken back."""
        taken = [state for _, state in self._unchanged_by([(landed, state) for state in earlier])]
        if not taken:
            return False
        # Giving both sides that state as their parent makes it the base of their merge.
        sides = self._commit([(f"{side}^{{tree}}", state) for state in taken for side in (landed, tip)])
        pairs = list(zip(sides[::2], sides[1::2]))
        return len(self._unchanged_by(pairs)) != len(pairs)

    def _missed_an_undo(self, fork: str, target: str, tip: str, earlier: list[str]) -> bool:
        """Whether the target, at any time, took more than the tip has, and never took its removal."""
        for fuller, _ in self._unchanged_by([(state, tip) for state in earlier]):
            candidates = self._candidates(fork, target, self._difference(fork, fuller))
            if taken := next(self._holding(fuller, fork, candidates), None):
                (undo,) = self._commit([(f"{tip}^{{tree}}", fuller)])
                later = self._candidates(taken[0], target, self._difference(fuller, tip))
                if not any(self._holding(undo, fuller, later)):
                    return True
        return False

    def _commit(self, wanted: Sequence[tuple[str, str]]) -> list[str]:
        """A commit for each tree and parent, all made by one process."""
        if not wanted:
            return []
        trees = self.git.objects(*(tree for tree, _ in wanted))
        stdin = "".join(
            f"commit refs/scratch\nmark :{mark}\ncommitter bosun <bosun@localhost> 0 +0000\ndata 0\n"
            f'from {parent}\nM 040000 {tree[0] if tree else ""} ""\n\nget-mark :{mark}\n'
            for mark, (tree, (_, parent)) in enumerate(zip(trees, wanted), 1)
        )
        return self.git.lines("fast-import", "--quiet", "--force", stdin=stdin)
