"""Keeping git's objects alive once the worktree and the branch that refer to them are gone."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from ..host import files
from .git import COMMITTER, Git
from .project import Project

_OBJECT_ID = re.compile(r"\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b")
# The parts of an administrative directory that are not text, or that name objects of another repository.
_OPAQUE = ("index", "sharedindex.", "modules", "reftable", "FETCH_HEAD")
_PRIVATE_REFS = ("refs/worktree", "refs/bisect", "refs/rewritten")
_PSEUDO_REFS = ("ORIG_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "MERGE_AUTOSTASH", "AUTO_MERGE")
_DURABLY = ("-c", "core.fsync=loose-object,reference")


def named_by(project: Project, admin: Path, staged: bool = True) -> list[str]:
    """The objects that one worktree refers to. Without `staged`, its index is known to match its HEAD."""
    git = Git(project.path, [f"--git-dir={admin}"])
    named = _mentioned_in(admin)
    if (admin / "reftable").exists():
        named += git.lines("for-each-ref", "--format=%(objectname)", *_PRIVATE_REFS)
        named += git.lines("rev-list", "--ignore-missing", "--walk-reflogs", "HEAD", "--")
        named += (found[0] for found in git.objects(*_PSEUDO_REFS) if found)
    # Even then it may remember the sides of a conflict that was resolved.
    if staged or "REUC" in (files.read(admin / "index") or ""):
        listing = ("rev-list", "--single-worktree", "--objects", "--no-object-names", "--missing=allow-any")
        # A corrupt index names nothing that git could bring back.
        if not git.attempt("ls-files", "--", ":(literal).git").status:
            named += git.lines(*listing, "--indexed-objects", "--ignore-missing", "^HEAD^{tree}", "--")
    return named


def _mentioned_in(admin: Path) -> list[str]:
    """The reflog, private refs, ORIG_HEAD, an autostash, what a rebase has still to pick, and the like."""
    places = [admin / name for name in files.names(admin) if not name.startswith(_OPAQUE)]
    inner = [Path(entry.path) for place in places if place.is_dir() for entry in files.walk(place)]
    return [oid for path in places + inner if path.is_file() for oid in _OBJECT_ID.findall(files.read(path) or "")]


def pin(project: Project, ref: str, names: Iterable[str]) -> None:
    """Make these objects reachable from the project's shared refs, below `ref`. Names of no object are skipped."""
    git = Git(project.path, _DURABLY, COMMITTER)
    objects = [found for found in git.objects(*sorted(set(names))) if found]
    commits = [oid for oid, kind in objects if kind == "commit"]
    pins = {f"{ref}/{oid}": oid for oid, kind in objects if kind == "tag"}
    loose = [
        f"{'040000' if kind == 'tree' else '100644'} {kind} {oid}\t{oid}\n"
        for oid, kind in objects
        if kind in ("tree", "blob")
    ]
    if len(commits) == 1 and not loose:
        pins[f"{ref}/keep"] = commits[0]
    else:
        parents = (word for commit in commits for word in ("-p", commit))
        holder = git("mktree", stdin="".join(loose))
        pins[f"{ref}/keep"] = git("commit-tree", "--no-gpg-sign", "-m", f"Salvage for {ref}", *parents, holder)
    git("update-ref", "--stdin", stdin="".join(f"update {name} {oid}\n" for name, oid in pins.items()))


def unpin(project: Project, ref: str) -> None:
    if deletions := project.git("for-each-ref", "--format=delete %(refname)", ref):
        project.git("update-ref", "--stdin", stdin=f"{deletions}\n")
