"""Treehouse 2.3, as a script: a pool of real worktrees that are leased, reset and reused.

Like the real one, it keeps one pool for all clones of an origin, leaves ignored files in a slot, and knows a slot
only by its own spelling of the path. It does not end the processes in a slot.
"""

import fcntl
import json
import os
import subprocess
import sys
import tomllib
import zlib
from pathlib import Path


def git(directory, *arguments, check=True):
    done = subprocess.run(["git", *arguments], cwd=directory, capture_output=True, text=True)
    if check and done.returncode:
        sys.exit(done.stderr)
    return done.stdout.strip()


def default_tip(directory):
    """The local default branch if it is ahead, else the remote-tracking one, however stale."""
    known = git(directory, "symbolic-ref", "--short", "refs/remotes/origin/HEAD", check=False)
    branch = known.removeprefix("origin/") or git(".", "symbolic-ref", "--short", "HEAD")
    local, remote = (
        git(directory, "rev-parse", "-q", "--verify", n, check=False) for n in (branch, f"origin/{branch}")
    )
    ahead = local and remote and git(directory, "merge-base", local, remote, check=False) == remote
    return local if ahead or not remote else remote


def reset(path):
    git(path, "checkout", "--quiet", "--force", "--detach", default_tip(path))
    git(path, "clean", "-fd")


def is_free(slot):
    path = slot["path"]
    return not (
        slot["lease_id"] or git(path, "status", "--porcelain") or git(path, "rev-list", f"{default_tip(path)}..")
    )


def get(slots, holder, new_path, config):
    slot = next(filter(is_free, slots), None)
    if slot:
        reset(slot["path"])
    elif len(slots) >= config.get("max_trees", 16):
        sys.exit(f"all {len(slots)} worktrees are in use or dirty")
    else:
        git(".", "worktree", "add", "--detach", new_path, default_tip("."))
        slots.append(slot := {"path": new_path})
    slot.update(lease_id=os.urandom(16).hex(), lease_holder=holder)
    return slot


def give_back(slots, path, lease):
    slot = next((slot for slot in slots if slot["path"] == path), None)
    if slot is None:
        sys.exit(f"worktree {path} is not managed by treehouse")
    if lease and slot["lease_id"] != lease:
        sys.exit("lease identity does not match" if slot["lease_id"] else f"worktree {path} is not leased")
    reset(path)
    slot.update(lease_id="", lease_holder="")


def main(words):
    project = Path(git(".", "rev-parse", "--show-toplevel"))
    origin = git(".", "remote", "get-url", "origin", check=False) or str(project)
    pool = Path.home() / ".treehouse" / f"{project.name}-{zlib.crc32(origin.encode()):x}"
    pool.mkdir(parents=True, exist_ok=True)
    settings = Path.home() / ".config/treehouse/config.toml"
    config = tomllib.loads(settings.read_text()) if settings.exists() else {}
    leased = None
    with open(pool / "state.json", "a+") as state:
        fcntl.flock(state, fcntl.LOCK_EX)
        state.seek(0)
        slots = [slot for slot in json.loads(state.read() or "[]") if os.path.exists(slot["path"])]
        match words:
            case ["status", "--json"]:
                print(json.dumps(slots))
            case ["get", "--lease", "--lease-holder", holder, "--no-fetch", "--json"]:
                leased = get(slots, holder, str(pool / str(len(os.listdir(pool))) / project.name), config)
            case ["return", "--force", "--if-lease-id", lease, path]:
                give_back(slots, path, lease)
            case ["return", "--force", path]:
                give_back(slots, path, None)
            case _:
                sys.exit("unknown command")
        state.truncate(0)
        state.write(json.dumps(slots))
    if leased:
        for hook in config.get("hooks", {}).get("post_create", ()):
            subprocess.run(hook, shell=True, cwd=leased["path"], stdout=sys.stderr)
        print(json.dumps(leased))


if __name__ == "__main__":
    main(sys.argv[1:])
