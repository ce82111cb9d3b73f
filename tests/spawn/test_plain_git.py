"""The provider that needs only git."""

import sys

from support.spawning import advance, foreseen, head, hook, spawn, written
from support.world import alive


def test_worktreeinclude_copies_the_ignored_files_that_match(world):
    project = world.project
    (project / ".worktreeinclude").write_bytes(b"\xef\xbb\xbf.env\r\n# notes\r\n\r\nbuild/*\r\n!build/big\r\n*.txt")
    (project / ".git/info/exclude").write_text(".worktreeinclude\n")
    (project / "build").mkdir()
    for name in (".env", "build/odd é'name", "build/big", "untracked.txt"):
        (project / name).write_text(name)
    (project / ".env").chmod(0o600)
    (project / "node_modules").mkdir()
    (project / "node_modules/unlisted").touch()
    tree = spawn(world)
    copied = world.git(tree, "ls-files", "-z", "--others").strip("\0").split("\0")
    assert copied == [".env", "build/odd é'name"]
    assert (tree / ".env").stat().st_mode & 0o777 == 0o600


def test_a_copy_that_the_base_does_not_ignore_is_not_work(world):
    (world.project / ".gitignore").write_text(".env.local\n")
    (world.project / ".worktreeinclude").write_text(".env.local\n")
    (world.project / ".env.local").write_text("SECRET=1\n")
    assert world.git(spawn(world), "status", "--porcelain") == "?? .env.local"
    world.bosun("teardown", "t1")


def test_a_file_that_differs_as_soon_as_it_is_checked_out_is_not_work(world):
    world.commit(world.project, {"dos.txt": "line\r\n"})
    world.sh("echo '*.txt text' >.gitattributes; git add .gitattributes; git commit -qm LF; git push -q", world.project)
    assert world.git(spawn(world), "status", "--porcelain") == "M dos.txt"
    world.bosun("teardown", "t1")


def test_submodules_are_checked_out_and_a_retry_finishes_them(world):
    _, library = world.new_project("library")
    world.sh(f"git submodule -q add {library} lib; git commit -qm Library; git push -q", world.project)
    away = library.rename(world.root / "away")
    assert world.spawn(status=1)["reason"] == "git-failed"
    assert not (world.home / "state/t1.meta").exists()
    away.rename(library)
    foreseen(world)
    assert (world.worktree() / "lib/README.md").exists()


def test_a_failed_hook_leaves_no_tree_and_no_branch(world):
    failing = hook(world, "echo no good >&2; exit 1")
    assert "no good" in world.spawn(status=1)["msg"]
    assert world.git(world.project, "branch", "--list", "fm/*") == ""
    assert not (world.home / "worktrees/t1").exists()
    failing.unlink()
    assert spawn(world).is_dir()


def test_what_a_hook_leaves_is_the_tasks(world):
    hook(world, 'echo made >generated; sleep 600 & echo $! >"$HOME/pid"')
    spawn(world)
    pid = int(written(world.user_home / "pid"))
    assert alive(pid)
    world.bosun("teardown", "t1")
    assert not alive(pid)


def test_an_old_branch_is_reused_only_if_nothing_is_lost(world):
    world.sh("git branch fm/merged; git checkout -qb fm/t1", world.project)
    work = world.commit(world.project)
    world.git(world.project, "checkout", "-q", "main")
    tip = advance(world)
    assert foreseen(world, status=3)["reason"] == "branch-exists"
    assert world.git(world.project, "rev-parse", "fm/t1") == work
    assert head(world, spawn(world, "merged")) == (tip, "fm/merged")


def test_a_directory_in_the_way_is_left(world):
    mine = world.home / "worktrees/t1/mine"
    mine.mkdir(parents=True)
    assert foreseen(world, status=3)["reason"] == "target-exists"
    assert mine.is_dir()


def test_gitpython_is_whole_for_whoever_imports_it_after_us(world):
    script = """import sys
from ansible_collections.bosun.crew.plugins.module_utils._core import api
assert api.call("worktree_acquire", {"task": "t1", "project": sys.argv[1]})["changed"]
import git
print(git.Repo(sys.argv[1]).git.branch("--list", "fm/*"))"""
    assert "fm/t1" in world.run(sys.executable, "-c", script, world.project).stdout
