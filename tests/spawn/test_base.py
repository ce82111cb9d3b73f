"""Where a worktree starts, on every shape of clone."""

import shutil

import pytest
from support.spawning import NEW_BRANCH, advance, configure, foreseen, head, spawn
from support.standins import installed, variants
from support.world import tree_state


@pytest.fixture(params=["git", "project-command", *variants("treehouse")])
def provider(request, world):
    if request.param == "project-command":
        configure(world, NEW_BRANCH)
    if request.param.endswith("treehouse"):
        with installed(world, request.param):
            yield request.param
    else:
        yield request.param


def test_it_starts_at_the_remotes_tip_and_leaves_the_primary_alone(world, provider):
    world.git(world.project, "checkout", "-qb", "feature")
    mine = world.commit(world.project)
    (world.project / "README.md").write_text("being edited\n")
    tip = advance(world)
    foreseen(world)
    assert head(world, world.worktree()) == (tip, {"git": "fm/t1", "project-command": "work/t1"}.get(provider, "HEAD"))
    assert world.record().get("worktree_provider", "treehouse") == provider.removeprefix("real-")
    assert head(world, world.project) == (mine, "feature")
    assert world.git(world.project, "status", "--porcelain") == "M README.md"


def test_a_default_branch_that_has_changed(world, provider):
    advance(world)
    world.sh("git fetch -q; git remote set-head origin main", world.project)
    world.git(world.root / "elsewhere", "reset", "-q", "--hard", "HEAD~")
    tip = advance(world, branch="trunk")
    world.git(world.origin, "symbolic-ref", "HEAD", "refs/heads/trunk")
    assert head(world, spawn(world))[0] == tip
    world.bosun("teardown", "t1")


@pytest.mark.parametrize("shape", ["--bare", "--depth=1", "--single-branch"])
def test_other_shapes_of_clone(world, provider, shape):
    advance(world)
    project = world.root / "shaped" / "app"
    world.run("git", "clone", "-q", shape, f"file://{world.origin}", project)
    tip = advance(world, branch="develop")
    assert head(world, spawn(world, "t1", "--base", "develop", project=project))[0] == tip
    assert world.git(project, "rev-parse", "--is-shallow-repository") == str(shape == "--depth=1").lower()
    world.bosun("teardown", "t1")


def test_symlinked_parents(world, provider):
    link = world.root / "link"
    link.symlink_to(world.root)
    world.env.update(FM_HOME=str(link / "home"), HOME=str(link / "user"))
    tree = spawn(world, project=link / "app")
    assert tree == tree.resolve()
    assert not world.spawn("t1", "--command", "cat")["changed"]
    world.bosun("teardown", "t1")


def test_a_second_spawn_changes_and_resets_nothing(world, provider):
    tree = spawn(world)
    world.commit(tree)
    (tree / "draft").write_text("unsaved\n")
    shutil.rmtree(world.origin)
    before, pid = tree_state(world.home, world.project, tree), world.agent_pid()
    assert not foreseen(world)["changed"]
    assert tree_state(world.home, world.project, tree) == before and world.agent_pid() == pid


def test_the_same_id_with_another_project(world):
    spawn(world)
    assert foreseen(world, project=world.new_project("other")[0], status=3)["reason"] == "project-conflict"


def test_each_kind_of_base(world):
    first = world.git(world.project, "rev-parse", "HEAD")
    tagged = advance(world)
    world.git(world.origin, "tag", "-am", "One", "v1", tagged)
    world.git(world.origin, "tag", "v2", tagged)
    develop = advance(world, branch="develop")
    world.git(world.origin, "tag", "develop", first)
    world.git(world.project, "checkout", "-qb", "unpushed")
    local = world.commit(world.project)
    expected = {
        "v1": tagged,
        "refs/tags/v2": tagged,
        "develop": develop,
        "origin/develop": develop,
        "origin/develop~1": tagged,
        "origin/HEAD": tagged,
        "unpushed": local,
        first[:10]: first,
    }
    started = {base: head(world, spawn(world, f"t{n}", "--base", base))[0] for n, base in enumerate(expected)}
    assert started == expected


def test_a_branch_that_the_remote_has_deleted_is_no_base(world):
    world.git(world.project, "push", "-q", "origin", "main:gone")
    world.git(world.origin, "branch", "-D", "gone")
    assert foreseen(world, "--base", "gone", status=1)["reason"] == "unknown-base"


def test_without_a_remote_it_is_the_local_default_branch(world):
    world.git(world.project, "remote", "remove", "origin")
    tip = world.commit(world.project)
    world.git(world.project, "checkout", "-qb", "feature")
    world.commit(world.project)
    assert head(world, spawn(world))[0] == tip


def test_an_unreachable_remote_is_an_error_unless_fetching_is_off(world):
    fetched = world.git(world.project, "rev-parse", "origin/main")
    world.commit(world.project)
    shutil.rmtree(world.origin)
    failure = foreseen(world, status=1)
    assert failure["reason"] == "remote-unreachable" and "--no-fetch" in failure["msg"]
    assert head(world, spawn(world, "t1", "--no-fetch"))[0] == fetched


def test_a_url_is_cloned_once_and_then_has_a_name(world):
    url = f"file://{world.origin}"
    world.run("git", "config", "--global", "clone.defaultRemoteName", "upstream")
    assert any("clone" in action for action in foreseen(world, project=url)["actions"])
    assert not any("clone" in action for action in foreseen(world, task="t2", project=url)["actions"])
    spawn(world, "t3", project="app")
    assert {world.record(task)["project"] for task in ("t1", "t2", "t3")} == {str(world.home / "projects/app")}

    namesake = world.root / "fork" / "app.git"
    shutil.copytree(world.origin, namesake)
    for task in ("t1", "t4"):
        assert foreseen(world, task=task, project=f"file://{namesake}", status=3)["reason"] == "project-conflict"
