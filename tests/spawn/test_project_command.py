"""A project's own command, and the freshening of what it hands over."""

import pytest
from support.spawning import NEW_BRANCH, advance, configure, foreseen, head, spawn, written
from support.standins import installed
from support.world import alive, tree_state

ENTER = "cd ../trees/<slug>"


def test_it_runs_once_in_bash_in_the_project_and_beats_treehouse(world):
    report = "[[ -n $BOSUN_TASK ]] && echo \"$PWD <slug> '<slug>' <id> $# [$(cat)]\" >>~/runs"
    configure(world, f"{report} && {NEW_BRANCH}")
    with installed(world, "treehouse"):
        assert spawn(world, "v1.2", stdin="typed") == spawn(world, "v1.2") == world.root / "trees/v1.2"
    assert written(world.user_home / "runs") == f"{world.project} v1.2 'v1.2' <id> 0 []"
    assert world.record("v1.2")["worktree_provider"] == "project-command"


def test_the_option_overrides_it(world):
    configure(world, "false <slug>")
    assert spawn(world, "t1", "--provider", "git") == world.home / "worktrees/t1"


def test_a_project_goes_by_its_name_under_projects(world):
    configure(world, NEW_BRANCH, name="shop")
    (world.home / "projects/shop").symlink_to(world.project)
    assert spawn(world, project="shop") == world.root / "trees/t1"


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff\r\n  \r\n{NEW_BRANCH}\r\n\r\n",
        NEW_BRANCH,
        f"{NEW_BRANCH} # a comment",
        f"set -eu; {NEW_BRANCH}; exit 0",
        f"trap 'echo bye' EXIT; {NEW_BRANCH}",
    ],
)
def test_ordinary_ways_to_write_it(world, content):
    configure(world, content.encode())
    assert spawn(world) == world.root / "trees/t1"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"touch ran", "does not mention <slug>"),
        (b"touch ran <slug>\n\ncd x\n", "more than one line"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        ("touch ran <slug>".encode("utf-16"), "not UTF-8"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_file_is_named_and_nothing_runs(world, content, cause):
    file = configure(world, content or b"")
    if content is None:
        file.unlink()
        file.symlink_to("nowhere")
    before = tree_state(world.home, world.project)
    message = foreseen(world, status=1)["msg"]
    assert str(file) in message and cause in message
    assert tree_state(world.home, world.project) == before


def test_a_failure_is_reported_and_its_files_are_left(world):
    configure(world, f"{NEW_BRANCH} && touch half && seq 5000 && echo broken >&2 && exit 7")
    failure = world.spawn(status=1)
    assert (failure["reason"], failure["command_status"]) == ("project-command-failed", 7)
    assert "5000\nbroken" in failure["msg"]
    left = tree_state(world.root / "trees")
    assert "already exists" in world.spawn(status=1)["msg"]
    world.bosun("teardown", "t1")
    assert tree_state(world.root / "trees") == left and (world.root / "trees/t1/half").exists()
    assert not list((world.home / "state").iterdir()) and not (world.home / "worktrees").exists()


def test_at_the_time_limit_its_processes_end_and_its_files_stay(world):
    configure(world, "mkdir ../<slug>; (sleep 600 & echo $! >~/pid); echo slow; sleep 600")
    failure = world.spawn("t1", "--timeout", "2", status=1)
    assert failure["reason"] == "project-command-timeout" and "\nslow" in failure["msg"]
    assert not alive(int(written(world.user_home / "pid")))
    assert (world.root / "t1").is_dir()


def test_a_background_process_runs_on_until_teardown(world):
    configure(world, f"{NEW_BRANCH}; sleep 600 & echo $! >~/pid")
    spawn(world)
    pid = int(written(world.user_home / "pid"))
    assert alive(pid)
    world.bosun("teardown", "t1")
    assert not alive(pid)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (": <slug>", "primary-checkout"),
        ("mkdir <slug> && cd <slug>", "not-a-worktree"),
        (f"{NEW_BRANCH} && mkdir below && cd below", "not-a-worktree"),
        ("git clone -q . ../<slug> && cd ../<slug>", "not-a-worktree"),
        ("git clone -q . ../c && git -C ../c worktree add -q ../<slug> && cd ../<slug>", "not-a-worktree"),
        (f"git checkout -q --detach && git worktree add -q ../trees/<slug> main && {ENTER}", "default-branch"),
    ],
)
def test_it_must_end_in_a_worktree_of_the_project(world, line, reason):
    configure(world, line)
    assert world.spawn(status=3)["reason"] == reason
    assert not (world.home / "state/t1.meta").exists()


def test_another_tasks_worktree_is_refused_and_survives(world):
    tree = spawn(world, "first")
    configure(world, f"cd {tree} # <slug>")
    assert world.spawn(status=3)["reason"] == "claimed"
    world.bosun("teardown", "t1", "--force")
    assert tree.is_dir() and alive(world.agent_pid("first"))


def test_a_detached_head_stays_detached(world):
    configure(world, f"git worktree add -q --detach ../trees/<slug> && {ENTER}")
    tip = advance(world)
    assert head(world, spawn(world, "t1", "--kind", "scout")) == (tip, "HEAD")


def test_what_it_puts_there_blocks_neither_freshening_nor_teardown(world):
    world.commit(world.project, {"lock": "1\n", "sample": "1\n"})
    world.git(world.project, "push", "-q")
    (world.project / "node_modules").mkdir()
    (world.project / "node_modules/library").touch()
    furnish = "ln -s ../../app/node_modules . && echo A=1 >.env.local && echo 2 >lock && rm sample"
    configure(world, f"{NEW_BRANCH} && {furnish}")
    tip = advance(world)
    tree = spawn(world)
    assert head(world, tree) == (tip, "work/t1") and (tree / "lock").read_text() == "2\n"
    world.bosun("teardown", "t1")
    assert not tree.exists() and (world.project / "node_modules/library").exists()
    assert world.git(world.project, "branch", "--list", "work/*") == ""


def test_its_submodules_move_with_the_tree(world):
    library, url = world.new_project("library")
    world.sh(f"git submodule -q add {url} lib; git commit -qm Library; git push -q", world.project)
    newer = world.commit(library)
    world.git(library, "push", "-q")
    world.sh(f"""git clone -q app.git elsewhere; cd elsewhere
        git update-index --cacheinfo 160000,{newer},lib; git commit -qm Newer; git push -q""")
    configure(world, f"{NEW_BRANCH} && git submodule -q update --init")
    assert head(world, spawn(world) / "lib")[0] == newer
    world.bosun("teardown", "t1")


@pytest.mark.parametrize("reason", ["unlanded-commits", "uncommitted-changes"])
def test_earlier_work_in_the_tree_is_refused_and_kept(world, reason):
    tree = world.root / "trees/t1"
    world.git(world.project, "worktree", "add", "-qb", "old", tree)
    if reason == "unlanded-commits":
        world.commit(tree)
        world.git(tree, "branch", "backup")
    else:
        (tree / "README.md").write_text("edited\n")
    configure(world, f"echo ran >>~/runs; {ENTER}")
    tip, before = advance(world), (head(world, tree), tree_state(tree))
    assert world.spawn(status=3)["reason"] == reason
    assert foreseen(world, status=3)["reason"] == reason
    assert (head(world, tree), tree_state(tree)) == before

    world.git(tree, "reset", "-q", "--hard", "main")
    assert head(world, spawn(world)) == (tip, "old")
    assert written(world.user_home / "runs") == "ran"
    world.bosun("teardown", "t1")
    assert world.git(world.project, "rev-parse", "old") == tip


def test_a_file_of_its_own_is_never_overwritten_by_the_base(world):
    configure(world, f"{NEW_BRANCH} && echo mine >.env")
    advance(world, {".gitignore": "", ".env": "theirs\n"})
    assert world.spawn(status=3)["reason"] == "uncommitted-changes"
    assert (world.root / "trees/t1/.env").read_text() == "mine\n"
