"""The commit that a new worktree starts from."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..errors import CrewError, UsageError
from ..text import tail, without_credentials
from .git import Git
from .project import Project

SECONDS_TO_LIST_A_REMOTE = 30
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
            "Mend that, or turn fetching off (--no-fetch, or fetch: false) to start from what was last fetched.",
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


def valid_name(base: str) -> str:
    if base.startswith("-") or re.search(r"[\s:*?\[\\\x00-\x1f]", base):
        raise UsageError("invalid-base", f"{base!r} is not a valid base.", "Give a branch, a tag or a commit.")
    return base


def find(project: Project, wanted: str | None, fetch: bool) -> Base:
    """Choose the base without changing anything. A branch wins over a tag, and a remote branch over a local one."""
    remote = project.remote
    name = valid_name(wanted or "").removeprefix("refs/heads/").removeprefix("refs/remotes/")
    name = name.removeprefix(f"{remote}/") if remote else name
    if remote and fetch:
        live = ask(project.git, remote, *([f"refs/heads/{name}", f"refs/tags/{name}*"] if name else []))
        default = live.default or local_default(project)
        if found := _on_remote(project, remote, live, name, default):
            return found
        # Where the remote has no such branch, a stale copy of it is no base.
        return _local(project, None, name, default)
    return _local(project, remote, name, local_default(project))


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
    tag = f"refs/tags/{name}"
    if tag in live.refs and project.git.commits(f"refs/heads/{name}", tag) == [None, None]:
        return Base(live.refs.get(f"{tag}^{{}}", live.refs[tag]), default, default, f"{tag}:{tag}")
    return None


def _local(project: Project, remote: str | None, name: str, default: str) -> Base:
    branch = name or default
    places = [f"refs/remotes/{remote}/{branch}"] * bool(remote) + [f"refs/heads/{branch}"]
    *tips, other = project.git.commits(*places, name or "refs/heads/")
    if tip := next(filter(None, tips), None):
        return Base(tip, branch, default)
    if other:
        return Base(other, default, default)
    if name:
        raise CrewError("unknown-base", f"{project.path} has no branch, tag or commit {name}.", "Check the base.")
    raise CrewError(
        "unknown-base", f"{project.path} has no default branch with a commit.", "Commit once, or give a base."
    )


def fetch(project: Project, base: Base) -> Base:
    """Bring the base into the project. The remote may have moved again since it was asked."""
    with project.locked():
        project.git(*FETCH, "--", str(project.remote), base.refspec)
        return base._replace(
            commit=project.git("rev-parse", "--verify", f"{base.refspec.partition(':')[2]}^{{commit}}")
        )
