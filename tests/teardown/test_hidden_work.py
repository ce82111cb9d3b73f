"""Each kind of work is refused or kept, and comes back exactly as it was after git has dropped all that it can."""

import shutil

import pytest
from teardown.crew import items, reasons

COMMIT = "echo work >work.txt; git add work.txt; git commit -qm Work"
CONFLICT = """git checkout -q --detach; echo theirs >README.md; git commit -qam Theirs; other=$(git rev-parse HEAD)
git checkout -q fm/t1; echo ours >README.md; git commit -qam Ours"""
REPOSITORY = "git init -q {0}; echo inner >{0}/inner.txt; git -C {0} add -A; git -C {0} commit -qm Inner"
CHANGES, COMMITS, NESTED = "uncommitted-changes", "unlanded-commits", "nested-repository"
PART_WAY = "operation-in-progress"

SHAPES = {
    "edit": ("echo more >>README.md", [CHANGES]),
    "deletion": ("rm -r src", [CHANGES]),
    "deletion that leaves its directory": ("rm src/code.py", [CHANGES]),
    "mode": ("chmod +x README.md", [CHANGES]),
    "staged only": ("echo staged >README.md; git add -u; echo hello >README.md", [CHANGES]),
    "staged, with its tree written": ("echo staged >src/code.py; git add -u; git write-tree", [CHANGES]),
    "staged rename, and intent to add": ("git mv src lib; echo new >new; git add -N new", [CHANGES]),
    "split index": ("git update-index --split-index; echo a >a; git add a; rm a", [CHANGES]),
    "file and directory swapped": ("rm -r src README.md; echo a >src; mkdir README.md; echo b >README.md/b", [CHANGES]),
    "link in place of a directory": ("mkdir ../out; echo x >../out/code.py; rm -r src; ln -s ../out src", [CHANGES]),
    "untracked, not shown": ("git config status.showUntrackedFiles no; echo new >new.txt", [CHANGES]),
    "untracked, in a private directory": ("mkdir -m 700 keys; echo k >keys/id; chmod 400 keys/id", [CHANGES]),
    "odd names": ("""touch -- -rf 'a b' "$(printf 'x\\ny')" "$(printf '\\377')" ':(top)*' é""", [CHANGES]),
    "links that lead nowhere": ("ln -s loop loop; ln -s /absent dangling; ln -s .. node_modules", [CHANGES]),
    "assume-unchanged": ("git update-index --assume-unchanged README.md; echo x >README.md", [CHANGES]),
    "assume-unchanged, deleted": ("git update-index --assume-unchanged README.md; rm README.md", [CHANGES]),
    "skip-worktree": ("git update-index --skip-worktree README.md; echo x >README.md", [CHANGES]),
    "same size and time": ("cp -p README.md ../t; echo HELLO >README.md; touch -r ../t README.md", [CHANGES]),
    "damaged repository": (f"{REPOSITORY.format('lib')}; rm lib/inner.txt lib/.git/HEAD", [CHANGES]),
    "commit": (COMMIT, [COMMITS]),
    "commit with an upstream": (f"git branch -q --set-upstream-to origin/main; {COMMIT}", [COMMITS]),
    "commit on a detached HEAD": (f"git checkout -q --detach; {COMMIT}", [COMMITS]),
    "commit on the branch, HEAD elsewhere": (f"{COMMIT}; git checkout -q --detach HEAD^", [COMMITS]),
    "commit on another branch": (f"git checkout -qb other; {COMMIT}", [COMMITS]),
    "merge": (f"{CONFLICT}; ! git merge $other", [PART_WAY, CHANGES, COMMITS]),
    "cherry-pick, resolved": (
        f"{CONFLICT}; ! git cherry-pick $other; echo both >README.md; git add -u",
        [PART_WAY, CHANGES, COMMITS],
    ),
    "rebase with an autostash": (
        f"{COMMIT}; echo stashed >README.md; GIT_SEQUENCE_EDITOR='echo break >' git rebase -i --autostash HEAD^",
        [PART_WAY, COMMITS],
    ),
    "bisect": ("git bisect start; git bisect bad", [PART_WAY]),
    "untracked repository": (REPOSITORY.format("lib"), [NESTED, CHANGES]),
    "ignored repository": (REPOSITORY.format("build/deep/lib"), [NESTED]),
    "repository in node_modules": (REPOSITORY.format("node_modules/lib"), [NESTED]),
    "repository in a tracked directory": ("cd src; git init -q; git add -A; git commit -qm Inner", [NESTED]),
    "ignored bare repository": (f"{REPOSITORY.format('../lib')}; git clone -q --bare ../lib build/lib.git", [NESTED]),
    "ignored worktree": (f"git worktree add -q --detach build/side; cd build/side; {COMMIT}", [NESTED]),
    "corrupt index": ('rm -r src; echo x >README.md; echo junk >"$(git rev-parse --git-path index)"', ["unverified"]),
    "ignored file": ("echo SECRET=1 >.env; chmod 600 .env", []),
    "ignored directory": ("mkdir -p build/a/empty; echo out >build/a/out; chmod 555 build/a", []),
    "empty directories": ("mkdir -p logs/today src/empty; chmod 700 logs", []),
    "commit only in the reflog": (f"{COMMIT}; git reset -q --hard HEAD^", []),
    "commit only in a private ref": (
        "git update-ref refs/worktree/mine $(git commit-tree -m Mine -p HEAD HEAD^{tree})",
        [],
    ),
    "flagged and unchanged": ("git update-index --assume-unchanged README.md", []),
    "sparse checkout": ("git sparse-checkout set --sparse-index docs", []),
    "what a clean filter strips": (
        """git config filter.strip.clean 'grep -v ^output'; echo '*.py filter=strip' >$(git rev-parse --git-path \
        info/attributes); echo 'output 42' >>src/code.py; git add -u""",
        [],
    ),
    "stale index.lock": ('touch "$(git rev-parse --git-path index.lock)"', []),
}


@pytest.fixture
def tree(world, crew):
    world.sh("mkdir src; echo code >src/code.py; git add -A; git commit -qm Code; git push -q", world.project)
    return crew.acquire()


@pytest.mark.parametrize("shape", SHAPES)
def test_work_is_refused_or_kept_and_comes_back(world, crew, tree, shape):
    script, expected = SHAPES[shape]
    world.sh(script, tree)
    if expected:
        assert reasons(crew.refused()) == sorted(expected)
    result = crew.round_trip(tree, force=bool(expected))
    assert sorted(result["overridden"]) == sorted(expected)
    if shape != "corrupt index":
        world.git(tree, "fsck", "--no-dangling")


def test_a_restored_rebase_goes_on_and_gives_its_autostash_back(world, crew, tree):
    world.sh(SHAPES["rebase with an autostash"][0], tree)
    crew.round_trip(tree, force=True)
    world.git(tree, "rebase", "--continue")
    assert (tree / "README.md").read_text() == "stashed\n"


def test_a_nested_worktree_comes_back_with_its_index(world, crew, tree):
    world.sh("git worktree add -q --detach build/side; cd build/side; echo staged >new; git add new; rm new", tree)
    crew.round_trip(tree, force=True)
    assert world.git(tree / "build/side", "show", ":new") == "staged"


def test_staged_work_is_kept_when_git_cannot_read_the_tree(world, crew, tree):
    script = """git init -q lib; git -C lib commit -q --allow-empty -m Inner; git add lib 2>/dev/null
        echo staged >new; git add new; rm new; echo junk >lib/.git/index"""
    world.sh(script, tree)
    assert "unverified" in reasons(crew.refused())
    crew.round_trip(tree, force=True)
    assert world.git(tree, "show", ":new") == "staged"


def test_every_refusal_comes_at_once_with_what_it_concerns(world, crew, tree):
    world.sh(f"{COMMIT}; echo x >notes; git bisect start; {REPOSITORY.format('build/b')}", tree)
    world.sh(f"{REPOSITORY.format('build/a')}; echo junk >build/a/.git/index", tree)
    shell = world.start("sleep", "600", cwd=tree)
    result = crew.refused()
    assert reasons(result) == sorted([CHANGES, COMMITS, PART_WAY, NESTED, "foreign-process", "unverified"])
    assert items(result, CHANGES) == ["notes"]
    assert items(result, COMMITS) == [world.git(tree, "log", "-1", "--oneline")]
    assert items(result, "foreign-process") == [f"{shell.pid} (sleep)"]
    assert all(refusal["hint"] and refusal["forceable"] for refusal in result["refusals"])


def test_another_tasks_stash_is_no_reason_to_refuse(world, crew, tree):
    world.sh("echo x >README.md; git stash -q", world.project)
    assert crew.teardown()["landed"] == "no-commits"
    assert world.git(world.project, "stash", "list")


def test_only_rebuildable_directories_are_dropped(world, crew, tree):
    script = """printf 'target/\\ndist/\\nout/\\n.tox/\\n' >>$(git rev-parse --git-path info/exclude)
        mkdir -p node_modules/a src/node_modules target dist out build .tox env/lib
        touch node_modules/a/a.js src/node_modules/b target/CACHEDIR.TAG dist/a out/a build/a .tox/a env/lib/a
        echo '*' >env/.gitignore; touch env/pyvenv.cfg"""
    world.sh(script, tree)
    (world.home / "config/rebuildable").write_bytes(b"\xef\xbb\xbfdist/\r\n\r\n!.tox\r\n")
    result = crew.teardown(rebuildable=["ou*"])
    assert sorted(result["dropped"]) == ["dist", "env", "node_modules", "out", "src/node_modules", "target"]
    assert result["kept"] == [".tox", "build"]


class TestSubmodule:
    @pytest.fixture
    def tree(self, world, crew):
        _, library = world.new_project("library")
        script = f"""git submodule -q add {library} lib; git config -f .gitmodules submodule.lib.ignore all
            git commit -qam Library; git push -q"""
        world.sh(script, world.project)
        return crew.acquire()

    @pytest.mark.parametrize(
        "work", ["echo x >README.md", COMMIT, f"git checkout -qb side; {COMMIT}; git checkout -q -", "echo x >new"]
    )
    def test_work_is_refused_and_comes_back(self, world, crew, tree, work):
        world.sh(work, tree / "lib")
        assert "submodule-work" in reasons(crew.refused())
        crew.round_trip(tree, force=True)

    def test_a_clean_one_is_no_reason_to_refuse(self, crew, tree):
        assert crew.round_trip(tree)["overridden"] == []

    def test_files_in_one_that_is_not_checked_out_are_work(self, world, crew, tree):
        world.sh("git submodule -q deinit lib; echo x >lib/notes", tree)
        assert items(crew.refused(), CHANGES) == ["lib"]
        crew.round_trip(tree, force=True)

    @pytest.mark.parametrize("gone", ["deinit", "deleted tree"])
    def test_its_commits_count_when_its_files_are_gone(self, world, crew, tree, gone):
        world.git(tree / "lib", "checkout", "-qb", "side")
        commit = world.commit(tree / "lib")
        shutil.rmtree(tree) if gone == "deleted tree" else world.git(tree, "submodule", "deinit", "--force", "lib")
        assert reasons(crew.refused()) == ["submodule-work"]
        crew.teardown(force=True)
        crew.collect_garbage()
        crew.restore()
        world.git(tree, "submodule", "update", "--init")
        assert world.git(tree / "lib", "rev-parse", "side") == commit

    def test_it_works_when_another_tree_took_its_administrative_name(self, world, crew, tree):
        commit = world.commit(tree / "lib")
        crew.teardown(force=True)
        world.git(world.project, "worktree", "add", "--detach", world.root / "elsewhere/t1")
        crew.restore()
        assert world.git(tree / "lib", "rev-parse", "HEAD", "--show-toplevel").split() == [commit, str(tree / "lib")]
