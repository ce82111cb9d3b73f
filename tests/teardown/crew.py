"""Quick ways to make, end and bring back a task, and to say exactly what a worktree holds."""

from pathlib import Path

from ansible_collections.bosun.crew.plugins.module_utils._core import api
from support.world import tree_state

_GIT_STATE = """export GIT_OPTIONAL_LOCKS=0
git status -uall --ignored --ignore-submodules=none; git ls-files --stage -v; git ls-files --resolve-undo
git diff --cached; git rev-parse HEAD; git log --walk-reflogs --stat HEAD
[ "$(git config extensions.refStorage)" = reftable ] || git log --walk-reflogs fm/t1 --
git for-each-ref refs/heads refs/worktree refs/bisect; git config --local --get-regexp ^branch | sort
git submodule foreach --recursive git log --all --reflog; true"""


def reasons(result):
    return sorted(refusal["reason"] for refusal in result.get("refusals", ()))


def items(result, reason):
    return [item for refusal in result["refusals"] if refusal["reason"] == reason for item in refusal["items"]]


class Crew:
    def __init__(self, world):
        self.world = world

    def acquire(self, task="t1", **options):
        """A task with a worktree and no agent."""
        result = api.call("worktree_acquire", {"task": task, "project": str(self.world.project), **options})
        assert not result["failed"], result["msg"]
        return Path(result["worktree"])

    def try_teardown(self, task="t1", check=False, **options):
        return api.call("guarded_teardown", {"task": task, **options}, check)

    def teardown(self, task="t1", **options):
        result = self.try_teardown(task, **options)
        assert not result["failed"], result["msg"]
        return result

    def try_restore(self, task="t1", check=False, **options):
        return api.call("salvage_restore", {"task": task, **options}, check)

    def restore(self, task="t1", **options):
        result = self.try_restore(task, **options)
        assert not result["failed"], result["msg"]
        return result

    def purge(self, check=False, **options):
        return api.call("salvage_purge", options, check)

    def everything(self):
        return tree_state(self.world.home, self.world.project)

    def refused(self, task="t1", **options):
        """The result of a teardown that must be refused, and must touch nothing."""
        before = self.everything()
        result = self.try_teardown(task, **options)
        assert result.get("refused") and not result["changed"], result
        assert self.everything() == before
        return result

    def state(self, tree):
        """Each file, and all that git says of them."""
        return tree_state(tree), self.world.run("sh", "-c", _GIT_STATE, cwd=tree).stdout

    def collect_garbage(self):
        script = "git worktree prune; git reflog expire --expire=now --all; git gc --quiet --prune=now"
        self.world.sh(script, self.world.project)

    def round_trip(self, tree, **options):
        """Tear down, let git drop all that it can, restore, and insist that nothing differs."""
        before = self.state(tree)
        result = self.teardown(**options)
        assert not tree.exists()
        self.collect_garbage()
        self.restore()
        assert self.state(tree) == before
        return result

    def pins(self):
        return self.world.git(self.world.project, "for-each-ref", "--format=%(refname)", "refs/bosun").split()
