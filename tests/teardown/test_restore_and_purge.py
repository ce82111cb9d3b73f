"""Salvage comes back without overwriting anything, and goes only when it is told to."""

import json
import shutil
from pathlib import Path

import pytest


def salvaged(crew, text, task="t1"):
    """Tear down a task that has a commit and a file. Returns its salvage's directory and its commit."""
    tree = crew.acquire(task)
    commit = crew.world.commit(tree)
    (tree / "notes").write_text(text)
    return Path(crew.teardown(task, force=True)["salvage"]), commit


def held(result):
    return [Path(row["path"]) for row in result["held"]]


def test_an_id_torn_down_twice_keeps_both_and_the_newest_comes_back(world, crew):
    (first, _), _ = salvaged(crew, "first"), salvaged(crew, "second")
    notes = Path(crew.restore()["worktree"], "notes")
    assert notes.read_text() == "second"
    crew.teardown(force=True)
    crew.restore(salvage=first.name)
    assert notes.read_text() == "first"
    assert len(held(crew.purge())) == 3


def test_a_stray_ledger_line_does_not_hide_the_salvage(world, crew):
    salvaged(crew, "work")
    (world.home / "state/t1.status").write_text("done: late\n")
    assert crew.try_restore()["reason"] == "task-exists"
    crew.teardown()
    assert Path(crew.restore()["worktree"], "notes").read_text() == "work"


@pytest.mark.parametrize(
    ("obstacle", "reason"),
    [
        ("mkdir home/worktrees/t1", "target-exists"),
        ("ln -s nowhere home/worktrees/t1", "target-exists"),
        ("git -C app branch fm/t1", "branch-exists"),
        ("touch home/state/t1.meta", "task-exists"),
        ("rm -rf app; git clone -q app.git app", "salvage-incomplete"),
        ("rm -r home/data/.salvage", "no-salvage"),
    ],
)
def test_a_restore_that_cannot_be_exact_changes_nothing(world, crew, obstacle, reason):
    salvaged(crew, "work")
    world.sh(obstacle)
    before = crew.everything()
    assert crew.try_restore()["reason"] == reason
    assert crew.everything() == before


def test_head_is_detached_if_the_branch_that_it_was_on_has_moved(world, crew):
    tree = crew.acquire()
    world.git(tree, "checkout", "-qb", "side")
    commit = world.commit(tree)
    crew.teardown(force=True)
    world.git(world.project, "branch", "-f", "side", "main")
    assert "detached" in crew.restore()["warnings"][0]
    assert world.git(tree, "rev-parse", "HEAD") == commit
    assert world.git(tree, "rev-parse", "side") != commit


def test_work_in_a_restored_tree_leaves_the_salvage_as_it_was(world, crew):
    salvage, _ = salvaged(crew, "work")
    world.sh("echo more >>notes", crew.restore()["worktree"])
    assert (salvage / "files/notes").read_text() == "work"


def test_purge_lists_and_deletes_only_what_it_is_told_to(world, crew):
    (old, old_commit), (new, _), (other, _) = (salvaged(crew, "x" * 5000, task) for task in ("t1", "t1", "t2"))
    manifest = json.loads((old / "manifest.json").read_text())
    (old / "manifest.json").write_text(json.dumps({**manifest, "created": manifest["created"] - 40 * 86400}))
    (world.home / "data/.salvage/.DS_Store").touch()

    listing = world.bosun("purge")
    assert (listing["changed"], held(listing)) == (False, [old, new, other])
    assert listing["held"][0]["age"] >= 40 * 86400 and listing["held"][0]["bytes"] >= 5000
    assert not crew.purge(tasks=[])["changed"]

    assert held(world.bosun("purge", "--older-than", "30d")) == [new, other]
    crew.collect_garbage()
    assert world.run("git", "-C", world.project, "cat-file", "-e", old_commit, check=False).returncode
    assert held(world.bosun("purge", "t1")) == [other]
    assert not world.bosun("purge", "t1")["changed"]
    assert [pin.split("/")[3] for pin in crew.pins()] == ["t2"]


def test_purge_of_one_salvage_leaves_the_others_pins(world, crew):
    (first, _), (second, commit) = salvaged(crew, "first"), salvaged(crew, "second")
    assert held(crew.purge(task="t1", salvage=first.name)) == [second]
    crew.collect_garbage()
    assert world.git(crew.restore()["worktree"], "rev-parse", "HEAD") == commit


def test_purge_after_the_project_has_gone(world, crew):
    salvage, _ = salvaged(crew, "work")
    shutil.rmtree(world.project)
    assert crew.purge(task="t1")["changed"]
    assert not salvage.exists()


@pytest.mark.parametrize("options", [{"older_than": "30"}, {"older_than": "-1d"}, {"salvage": "0001"}, {"task": ".."}])
def test_an_unclear_purge_deletes_nothing(crew, options):
    salvage, _ = salvaged(crew, "work")
    assert crew.purge(**options)["exit_status"] == 2
    assert salvage.exists()
