"""The commit that a new worktree starts from."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..errors import CrewError, UsageError
from ..text import tail, without_credentials
from .git import Git
from .project import Project, is_url

SECONDS_TO_LIST_A_REMOTE = 30
_RELATIVE = r"[~^]|@\{"
_OR_DO_NOT_FETCH = "Mend that, or turn fetching off (--no-fetch, or fetch: false) to start from what was last fetched."
# Fetch exactly what is named: no other ref moves, FETCH_HEAD stays, and no maintenance starts.
FETCH = (
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--refmap=",
)


class Advertised(NamedTuple):
    default: str
    refs: dict[str, str]


class Base(NamedTuple):
    commit: str
    branch: str
    """Where the work is to land: the base, if that is a branch, else the default branch."""
    default: str
    refspec: str = ""
    """What to fetch first, if the project is behind."""


def ask(git: Git, remote: str, *patterns: str) -> Advertised:
    """What a remote has now. Remote-tracking refs, `origin/HEAD` included, only say what it once had."""
    listed = git.attempt("ls-remote", "--symref", "--", remote, "HEAD", *patterns, timeout=SECONDS_TO_LIST_A_REMOTE)
    if listed.status:
        raise CrewError(
            "remote-unreachable",
            without_credentials(f"The remote {remote} could not be reached: {tail(listed.err, 5)}"),
            "Check the URL." if is_url(remote) else _OR_DO_NOT_FETCH,
        )
    default = re.search(r"^ref: refs/heads/(.+)\tHEAD$", listed.out, re.MULTILINE)
    refs = {name: oid for oid, name in re.findall(r"^([0-9a-f]+)\t(.+)$", listed.out, re.MULTILINE)}
    return Advertised(default[1] if default else "", refs)


def local_default(project: Project) -> str:
    """The default branch as far as the project itself knows."""
    if project.remote:
        prefix = f"refs/remotes/{project.remote}/"
        if known := project.git.attempt("symbolic-ref", "--quiet", f"{prefix}HEAD").out.strip():
            return known.removeprefix(prefix)
    checked_out = Git(project.common).branch()
    # The primary checkout may be on a feature branch for now; a branch with a default's name says more.
    configured = project.git.attempt("config", "--get", "init.defaultBranch").out.strip()
    usual = [name for name in dict.fromkeys((configured, "main", "master")) if name]
    existing = [name for name, tip in zip(usual, project.git.commits(*(f"refs/heads/{n}" for n in usual))) if tip]
    return checked_out if checked_out in existing or not existing or project.common == project.path else existing[0]


def _short(wanted: str, remote: str | None) -> str:
    if wanted.startswith("-") or re.search(r"[\s:*?\[\\\x00-\x1f]", wanted):
        raise UsageError("invalid-base", f"{wanted!r} is not a valid base.", "Give a branch, a tag or a commit.")
    name = wanted.removeprefix("refs/heads/").removeprefix("refs/remotes/")
    # The local origin/HEAD may be stale, but what it stands for is the default branch.
    return "" if name == f"{remote}/HEAD" else name.removeprefix(f"{remote}/") if remote else name


def _tag(name: str) -> str:
    return f"refs/tags/{name.removeprefix('refs/tags/')}"


def _ask_about(git: Git, remote: str, name: str) -> Advertised:
    return ask(git, remote, *([f"refs/heads/{name}", f"{_tag(name)}*"] if name else []))


def check_before_cloning(url: str, wanted: str) -> None:
    name = _short(wanted, "origin")
    refs = _ask_about(Git("/"), url, name).refs
    only_a_clone_can_tell = re.search(f"{_RELATIVE}|^[0-9a-f]{{4,}}$", name)
    if not (only_a_clone_can_tell or {f"refs/heads/{name}", _tag(name), name or "HEAD"} & set(refs)):
        lacks = f"branch or tag {name}" if name else "default branch with a commit"
        raise CrewError("unknown-base", f"{without_credentials(url)} has no {lacks}.", "Give a base that it has.")


def find(project: Project, wanted: str, fetch: bool) -> Base:
    """Choose the base without changing anything. A branch wins over a tag, and a remote branch over a local one."""
    remote = project.remote
    name = _short(wanted, remote)
    live = _ask_about(project.git, remote, name) if remote and fetch else None
    default = (live.default if live else "") or local_default(project)
    if re.search(_RELATIVE, name):
        return _revision(project, wanted, default)
    if remote and live:
        # Where the remote has no such branch, a stale copy of it is no base.
        return _on_remote(project, remote, live, name, default) or _local(project, None, name, default)
    return _local(project, remote, name, default)


def _on_remote(project: Project, remote: str, live: Advertised, name: str, default: str) -> Base | None:
    branch = name or default
    tip = live.refs.get(f"refs/heads/{name}" if name else "HEAD")
    if tip and (name or live.default):
        tracking = f"refs/remotes/{remote}/{branch}"
        behind = project.git.commits(tracking) != [tip]
        return Base(tip, branch, default, f"+refs/heads/{branch}:{tracking}" if behind else "")
    if not name and ask(project.git, remote, "refs/heads/*").refs:
        found = f"The remote {remote} of {project.path} does not say which branch is its default."
        raise CrewError("unknown-base", found, "Give a base.")
    tag = _tag(name)
    if tag in live.refs and project.git.commits(f"refs/heads/{name}", tag) == [None, None]:
        return Base(live.refs.get(f"{tag}^{{}}", live.refs[tag]), default, default, f"{tag}:{tag}")
    return None


def _local(project: Project, remote: str | None, name: str, default: str) -> Base:
    branch = name or default
    places = [f"refs/remotes/{remote}/{branch}"] * bool(remote) + [f"refs/heads/{branch}"]
    if tip := next(filter(None, project.git.commits(*places)), None):
        return Base(tip, branch, default)
    if name:
        return _revision(project, name, default)
    raise CrewError(
        "unknown-base", f"{project.path} has no default branch with a commit.", "Commit once, or give a base."
    )


def _revision(project: Project, name: str, default: str) -> Base:
    (commit,) = project.git.commits(name)
    if commit is None:
        found = f"{project.path} has no branch, tag or commit {name}."
        raise CrewError("unknown-base", found, "Check the base. If it is a commit, fetch it first.")
    return Base(commit, default, default)


def fetch(project: Project, base: Base) -> Base:
    """Bring the base into the project. The remote may have moved again since it was asked."""
    with project.locked():
        project.git(*FETCH, "--", str(project.remote), base.refspec)
        return base._replace(
            commit=project.git("rev-parse", "--verify", f"{base.refspec.partition(':')[2]}^{{commit}}")
        )
