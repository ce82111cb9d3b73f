"""What a worktree holds that its HEAD does not, including what `git status` hides."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ..host import files
from .git import Git

REBUILDABLE = ("node_modules", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox", ".nox", ".turbo")
_SIGNS_OF_REBUILDABLE = ("CACHEDIR.TAG", "pyvenv.cfg")
_IN_PROGRESS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase or am",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
}
# Each of these, set the other way, lets git miss a change.
_TRUST_NOTHING = ("core.fsmonitor=false", "core.untrackedCache=false", "core.trustctime=true", "core.checkStat=default")
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
_OWN_TIPS = ["HEAD", "--branches", "--glob=refs/stas[h]"]
_NOTABLE_ENTRY = re.compile(r"\0(?:([a-zS]) (\d+)|. (160000)) (\w+) \d\t([^\0]+)")


class Contents(NamedTuple):
    changed: Sequence[str] = ()
    """Tracked paths that differ from HEAD, in the tree or in the index."""
    untracked: Sequence[str] = ()
    ignored: Sequence[str] = ()
    """Without the rebuildable directories."""
    rebuildable: Sequence[str] = ()
    unwatched: Sequence[str] = ()
    """Files that git was told not to look at, or sees only through a filter, changed or not."""
    submodules: Sequence[str] = ()
    nested: Sequence[str] = ()
    """Other repositories, and worktrees of them."""
    empty: Sequence[str] = ()
    """Directories with nothing in them."""
    whole: bool = False
    """Git could not read the tree, so `ignored` is all that it holds."""

    @property
    def uncommitted(self) -> list[str]:
        return [*self.changed, *self.untracked]

    @property
    def irreplaceable(self) -> list[str]:
        return sorted({*self.uncommitted, *self.ignored, *self.unwatched, *self.submodules, *self.nested})


def status(tree: Path, *options: str) -> list[tuple[str, str]]:
    """Each entry's two-letter state and its path."""
    return [(entry[:2], entry[3:].rstrip("/")) for entry in _wary(tree).fields(*_STATUS, *options)]


def _wary(tree: Path, *options: str) -> Git:
    return Git(tree, [*options, *(word for setting in _TRUST_NOTHING for word in ("-c", setting))])


def unlike_index(tree: Path, repository: Path, index: Path) -> Sequence[str]:
    """The paths that are not as an index has them, ignored ones too. The tree need not be a worktree any more."""
    git = _wary(tree, f"--git-dir={repository}", "--work-tree=.").using(GIT_INDEX_FILE=str(index))
    listed = git.attempt("ls-files", "-z", "--modified", "--others", "--directory")
    if listed.status or listed.err:
        return everything(tree).ignored
    return [path.rstrip("/") for path in listed.out.split("\0") if path]


def inspect(tree: Path, rebuildable: Sequence[str] = REBUILDABLE) -> Contents:
    entries = status(tree, "--ignored=matching")
    changed = [path for state, path in entries if state not in ("??", "!!")]
    untracked = [path for state, path in entries if state == "??"]
    nested = [path for path in untracked if _is_directory(tree / path) and _is_repository(tree / path)]
    ignored: list[str] = []
    dropped: list[str] = []
    for path in _whole_directories(tree, [path for state, path in entries if state == "!!"]):
        directory = _is_directory(tree / path)
        inside = _repositories(tree, path) if directory else []
        nested += inside
        (dropped if directory and not inside and _is_rebuildable(tree, path, rebuildable) else ignored).append(path)

    flagged, submodules = {}, []
    for flag, mode, gitlink, oid, path in _notable_entries(tree):
        if "160000" in (mode, gitlink):
            if _is_repository(tree / path):
                submodules.append(path)
            elif files.names(tree / path):
                untracked.append(path)  # Git never looks inside a submodule that is not checked out.
        elif os.path.lexists(tree / path):
            flagged[path] = (mode, oid)
        elif flag.upper() != "S":  # A sparse checkout leaves out its skip-worktree files on purpose.
            changed.append(path)
    changed += (path for path in _differing(tree, flagged) if path not in changed)

    with_git, empty = _passed_over(tree, {*untracked, *ignored, *dropped, *nested, *submodules})
    nested += (path for path in with_git if _is_repository(tree / path))
    untracked += (f"{path}/.git" for path in with_git if path not in nested)
    return Contents(changed, untracked, ignored, dropped, list(flagged), submodules, nested, empty)


def _notable_entries(tree: Path) -> list[tuple[str, ...]]:
    """The index's submodules and flagged files."""
    return _NOTABLE_ENTRY.findall("\0" + Git(tree)("ls-files", "-z", "-v", "--stage"))


def _whole_directories(tree: Path, ignored: list[str]) -> list[str]:
    """Git lists a directory that ignores itself, as caches and virtual environments do, entry by entry."""
    paths = set(ignored)
    for directory in {path.removesuffix("/.gitignore") for path in ignored if path.endswith("/.gitignore")}:
        inside = {f"{directory}/{name}" for name in files.names(tree / directory)}
        if inside <= paths:
            paths = (paths - inside) | {directory}
    return sorted(paths)


def _passed_over(tree: Path, known: set[str]) -> tuple[list[str], list[str]]:
    """The directories that hold a `.git`, and the empty ones. Git lists neither, and only warns of unreadable ones."""
    with_git, empty, pending = [], [], [""]
    while pending:
        prefix = pending.pop()
        # The dot makes it an error too if the directory can be listed but not entered.
        with os.scandir(f"{tree}/{prefix}.") as listing:
            entries = list(listing)
        if not entries:
            empty.append(prefix[:-1])
        for entry in entries:
            if entry.name == ".git":
                with_git += [prefix[:-1]] if prefix else []
            elif entry.is_dir(follow_symlinks=False) and prefix + entry.name not in known:
                pending.append(f"{prefix}{entry.name}/")
    return with_git, empty


def filtered(tree: Path) -> list[str]:
    """The files that pass through a clean filter, which may drop part of them. What LFS drops, it stores."""
    filters = Git(tree).attempt("config", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$").out
    if all(name.startswith("filter.lfs.") for name in filters.splitlines()):
        return []
    others = (":(exclude,attr:!filter)", ":(exclude,attr:-filter)", ":(exclude,attr:filter=lfs)")
    return [path for path in Git(tree).fields("ls-files", "-z", "--", *others) if os.path.lexists(tree / path)]


def everything(tree: Path) -> Contents:
    """For a tree that git cannot read: nothing in it is known to exist elsewhere."""
    return Contents(ignored=[name for name in files.names(tree) if name != ".git"], whole=True)


def in_progress(admin: Path) -> list[str]:
    marks = {name for name in _IN_PROGRESS if (admin / name).exists()}
    if (admin / "reftable").exists():  # There, some of them are refs and not files.
        refs = [name for name in _IN_PROGRESS if name.endswith("_HEAD")]
        marks.update(name for name, commit in zip(refs, Git(admin).commits(*refs)) if commit)
    return [operation for name, operation in _IN_PROGRESS.items() if name in marks]


def forget_task(tree: Path, admin: Path) -> None:
    """Leave a salvaged tree that is to be used again on no branch, with no flagged file and nothing in progress."""
    for name in (*_IN_PROGRESS, "index.lock"):
        files.remove_tree(admin / name)
    if tree.is_dir():
        git = Git(tree)
        git("update-ref", "--no-deref", "HEAD", "HEAD")
        if _notable_entries(tree):
            (admin / "index").unlink()
            git("reset", "--quiet", "--hard")


def fingerprint(path: Path) -> str:
    """Changes when the file does, and survives a salvage and a restore."""
    if path.is_symlink():
        return f"link to {os.readlink(path)}"
    if not path.exists():
        return "absent"
    found = path.stat()
    return f"{found.st_mode:o} {found.st_size} {found.st_mtime_ns}"


def not_provided(tree: Path, paths: Iterable[str], provided: Mapping[str, str]) -> list[str]:
    """The paths that are somebody's work: not what the provider put there, or changed since."""
    return [path for path in paths if path not in provided or provided[path] != fingerprint(tree / path)]


def unsaved_work(repository: Path, known: Iterable[str] = ()) -> list[str]:
    """What a submodule, a nested repository or a clone holds that no remote of its own had when last asked."""
    git = Git(repository)
    if not (repository / ".git").exists():
        return _unpushed(git, ["--branches"], known)
    admin, common = (files.real(repository / path) for path in git.lines("rev-parse", "--git-dir", "--git-common-dir"))
    found = inspect(repository)
    # Another repository's worktree has only its HEAD to itself.
    tips = _OWN_TIPS if admin == common else ["HEAD"]
    work = [*found.uncommitted, *(f"a {name} in progress" for name in in_progress(admin)), *_unpushed(git, tips, known)]
    for inner in (*found.submodules, *found.nested):
        pinned = git.attempt("rev-parse", "--verify", "--quiet", f"HEAD:{inner}").out.split()
        work += (f"{inner}: {item}" for item in unsaved_work(repository / inner, pinned))
    return work


def stranded_submodules(modules: Path) -> Iterator[tuple[Path, list[str]]]:
    """The repository of each submodule whose files are gone, with its unpushed commits."""
    for place in filter(_is_directory, (modules / name for name in sorted(files.names(modules)))):
        if not _is_repository(place):
            yield from stranded_submodules(place)  # A submodule's name may have slashes.
            continue
        git = Git(place, ["--git-dir=.", "--work-tree=."])
        checkout = git.attempt("config", "--get", "core.worktree").out.removesuffix("\n")
        if not (checkout and (place / checkout / ".git").exists()):
            yield place, _unpushed(git, _OWN_TIPS, ())
        yield from stranded_submodules(place / "modules")


def _unpushed(git: Git, tips: list[str], known: Iterable[str]) -> list[str]:
    listing = ("rev-list", "--ignore-missing", "--oneline", "--max-count=20")
    return [f"commit {line}" for line in git.lines(*listing, *tips, "--not", "--remotes", *known, "--")]


def _is_directory(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()


def _is_repository(path: Path) -> bool:
    link = path / ".git"
    if link.is_file():
        return (files.read(link) or "").startswith("gitdir:")
    return any(all((place / part).exists() for part in ("HEAD", "objects", "refs")) for place in (link, path))


def _repositories(tree: Path, top: str) -> list[str]:
    signs = (entry for entry in files.walk(tree / top) if entry.name in (".git", "HEAD"))
    places = {Path(entry.path).parent.relative_to(tree) for entry in signs}
    return sorted(str(place) for place in places if ".git" not in place.parts and _is_repository(tree / place))


def _is_rebuildable(tree: Path, path: str, patterns: Sequence[str]) -> bool:
    names = (path, os.path.basename(path))
    patterns = [pattern.rstrip("/") for pattern in patterns]
    if any(fnmatchcase(name, pattern[1:]) for name in names for pattern in patterns if pattern.startswith("!")):
        return False
    named = any(fnmatchcase(name, pattern) for name in names for pattern in patterns)
    return named or any((tree / path / sign).is_file() for sign in _SIGNS_OF_REBUILDABLE)


def _differing(tree: Path, entries: dict[str, tuple[str, str]]) -> list[str]:
    """The files whose content or mode is not what the index has, judged by hashing them."""
    git, found = Git(tree), {}
    plain = [path for path in entries if (tree / path).is_file() and not (tree / path).is_symlink()]
    for start in range(0, len(plain), 500):
        batch = plain[start : start + 500]
        for path, oid in zip(batch, git.lines("hash-object", "--", *batch)):
            found[path] = ("100755" if (tree / path).stat().st_mode & 0o100 else "100644", oid)
    for path in entries:
        if (tree / path).is_symlink():
            found[path] = ("120000", git("hash-object", "--stdin", stdin=os.readlink(tree / path)))
    return [path for path, entry in entries.items() if found.get(path) != entry]
