"""What nothing overrides, and whose terminal and branch a teardown may touch."""

import shutil

import pytest
from support.world import alive
from teardown.crew import reasons


def write_record(world, tree, task="t1", **keys):
    """As firstmate writes one: with no token, and nothing else of ours beside it."""
    (world.home / f"state/.{task}.acquired").unlink(missing_ok=True)
    values = {"window": f"crew:fm-{task}", "worktree": tree, "project": world.project, "worktree_provider": "git"}
    (world.home / f"state/{task}.meta").write_text("".join(f"{k}={v}\n" for k, v in {**values, **keys}.items()))


WRONG_TREES = {
    "the primary checkout": ("echo $PWD/app", "primary-checkout"),
    "a link to the primary checkout": ("ln -s app link; echo $PWD/link", "not-a-worktree"),
    "the primary checkout, through a link": ("ln -s . link; echo $PWD/link/app", "primary-checkout"),
    "a directory above the project": ("echo $PWD", "primary-checkout"),
    "a directory in the tree": ("mkdir $TREE/src; echo $TREE/src", "not-a-worktree"),
    "a plain directory": ("mkdir plain; echo $PWD/plain", "not-a-worktree"),
    "a file": ("touch file; echo $PWD/file", "not-a-worktree"),
    "another clone": ("git clone -q app.git other; echo $PWD/other", "not-a-worktree"),
    "a copy of the tree": ("cp -R $TREE copy; echo $PWD/copy", "not-a-worktree"),
    "another clone's worktree": (
        "git clone -q app.git other; git -C other worktree add -q ../theirs; echo $PWD/theirs",
        "not-a-worktree",
    ),
    "a tree in the primary checkout without its .git": (
        "git -C app worktree add -q inner; rm app/inner/.git; echo $PWD/app/inner",
        "not-a-worktree",
    ),
    "the home": ("echo $FM_HOME", "is-a-home"),
    "a secondmate's home": ("echo mate >$TREE/.fm-secondmate-home; echo $TREE", "is-a-home"),
    "a tree that another task records": ('echo "worktree=$TREE/" >$FM_HOME/state/t2.meta; echo $TREE', "claimed"),
    "a tree that holds another task's": ('echo "worktree=$TREE/in" >$FM_HOME/state/t2.meta; echo $TREE', "claimed"),
}


@pytest.mark.parametrize("case", WRONG_TREES)
def test_force_does_not_override_a_wrong_tree(world, crew, case):
    script, reason = WRONG_TREES[case]
    write_record(world, world.sh(f"TREE={crew.acquire()}; {script}"))
    assert reason in reasons(crew.refused(force=True))


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"worktree_provider": "mystery"}, "unknown-provider"),
        ({"backend": "mystery"}, "unknown-backend"),
        ({"window": ""}, "invalid-record"),
        ({"worktree": "worktrees/t1"}, "invalid-record"),
        ({"endpoint_task_id": "t2"}, "invalid-record"),
        ({"project": "/nowhere"}, "not-a-repository"),
    ],
)
def test_force_does_not_override_a_wrong_record(world, crew, keys, reason):
    write_record(world, crew.acquire(), **keys)
    assert reasons(crew.refused(force=True)) == [reason]


def test_a_path_through_a_linked_directory_is_the_same_tree(world, crew):
    tree = crew.acquire()
    (world.root / "link").symlink_to(world.root)
    write_record(world, world.root / "link" / tree.relative_to(world.root), project=world.root / "link/app")
    assert crew.teardown()["worktree"] == str(tree)
    assert not tree.exists()


def test_a_record_of_firstmates_matches_its_window_by_exact_name(world, crew):
    tree = crew.acquire()
    write_record(world, tree)
    world.tmux("new-session", "-d", "-s", "crew", "-n", "fm-t1-two", "sleep 600")
    pid = world.tmux("new-window", "-P", "-F", "#{pane_pid}", "-t", "crew:", "-n", "fm-t1", "-c", tree, "sleep 600")
    crew.teardown()
    assert not alive(int(pid))
    assert world.tmux("list-windows", "-F", "#{window_name}").split() == ["fm-t1-two"]
    crew.restore()
    crew.teardown()
    assert world.tmux("list-windows", "-F", "#{window_name}").split() == ["fm-t1-two"]


def test_a_pane_without_the_token_is_left_alone(world, crew):
    world.spawn("t1", "--command", "exec sleep 600")
    pane = world.record()["tmux_pane"]
    world.tmux("respawn-pane", "-k", "-t", pane, "-c", "/", "sleep 601")
    world.tmux("set-option", "-p", "-u", "-t", pane, "@bosun_token")
    assert "left alone" in crew.teardown()["warnings"][0]
    assert alive(int(world.tmux("display-message", "-p", "-t", pane, "#{pane_pid}")))


def test_a_terminal_that_cannot_be_checked_is_a_refusal(world, crew):
    world.spawn("t1", "--command", "exec sleep 600")
    world.program("tmux", "echo 'protocol version mismatch' >&2; exit 1")
    assert reasons(crew.refused()) == ["unverified"]
    assert "could not be checked" in crew.teardown(force=True)["warnings"][0]
    (world.bin / "tmux").unlink()


def test_only_the_tasks_own_branch_and_registration_go(world, crew):
    tree = crew.acquire()
    world.sh("git worktree add -q ../absent; mv ../absent ../unmounted", world.project)
    world.git(tree, "checkout", "-qb", "side")
    crew.teardown()
    assert world.git(world.project, "branch", "--format=%(refname:short)").split() == ["absent", "main", "side"]
    assert str(world.root / "absent") in world.git(world.project, "worktree", "list")


def test_the_default_branch_is_never_deleted(world, crew):
    crew.acquire()
    world.sh("git push -q origin fm/t1; git remote set-head origin fm/t1", world.project)
    crew.teardown()
    assert world.git(world.project, "branch", "--list", "fm/t1")


def test_a_branch_that_is_checked_out_elsewhere_is_kept(world, crew):
    world.git(crew.acquire(), "checkout", "--detach")
    world.git(world.project, "checkout", "fm/t1")
    assert "was kept" in crew.teardown()["warnings"][0]
    assert world.git(world.project, "rev-parse", "--verify", "HEAD")


def test_an_unknown_default_branch_does_not_wedge_a_teardown(world, crew):
    crew.acquire()
    world.sh("git remote rename origin one; git remote add two ../app.git", world.project)
    assert "was kept" in crew.teardown()["warnings"][0]


class TestDeletedByHand:
    def test_a_clean_tree(self, world, crew):
        shutil.rmtree(crew.acquire())
        crew.teardown()
        assert len(world.git(world.project, "worktree", "list").splitlines()) == 1

    def test_its_commits_and_its_index_still_count(self, world, crew):
        tree = crew.acquire()
        world.sh("git checkout -q --detach; git commit -q --allow-empty -m Work; echo a >a; git add a", tree)
        before = crew.state(tree)
        shutil.rmtree(tree)
        assert reasons(crew.refused()) == ["uncommitted-changes", "unlanded-commits"]
        crew.teardown(force=True)
        crew.collect_garbage()
        crew.restore()
        assert crew.state(tree) == before

    def test_the_project_too(self, world, crew):
        world.spawn("t1", "--command", "exec sleep 600")
        pid = world.agent_pid()
        shutil.rmtree(world.worktree())
        shutil.rmtree(world.project)
        assert reasons(crew.refused()) == ["unverified"]
        result = crew.teardown(force=True)
        assert not alive(pid)
        assert "undoes" not in result["summary"][0]
        assert not crew.teardown()["changed"]
