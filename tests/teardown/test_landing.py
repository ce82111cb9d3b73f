"""Which work counts as landed, and by which proof."""

import shutil

import pytest
from teardown import histories
from teardown.crew import reasons

PUSH = "git push -q origin HEAD:"
LANDED = {
    "nothing committed": ("moved_on", "no-commits"),
    "fast-forward": ("work; take; git merge -q FETCH_HEAD", "ancestor"),
    "merge commit": ("work; moved_on; merge; moved_on 9", "ancestor"),
    "merged into the local target only": ("work; git -C ../../../app merge -q fm/t1", "ancestor"),
    "squash": ("work; squash", "content"),
    "squash into the local target only": ("work; cd ../../../app; git merge -q --squash fm/t1; save Squash", "content"),
    "squash among other work": ("work; moved_on; squash; moved_on 9", "content"),
    "squash into a file that had changed": ("work; forge; edit a 30 other; squash", "content"),
    "squash, same lines changed again": ("work; squash; edit a 5 again", "content"),
    "squash into changed files, then changed again": (
        "work; forge; edit a 30 other; edit b 30 other; squash; edit a 5 again",
        "content",
    ),
    "squash, file renamed later": ("work; squash; git mv a z; save Rename; edit z 5 again", "content"),
    "squash, file renamed first": ("edit a 5 x; forge; git mv a z; save Rename; squash; edit z 5 again", "content"),
    "squash, file deleted later": ("work; squash; git rm -q a; save Delete", "content"),
    "squash, reverted later": ("work; squash; git revert --no-edit HEAD", "content"),
    "squash with more in it": ("work; squash; change c 1 extra; git commit -qa --amend -m More", "content"),
    "squash of a rename, a deletion, a mode and a binary": (
        "git mv a z; git rm -q b; chmod +x c; printf '\\0\\1' >bin; save All; squash; edit z 1 later",
        "content",
    ),
    "squash of a name with a line break": ("add 'x\ny' new; squash; add 'x\ny' later", "content"),
    "squash of work that undid part of itself": ("work; edit a 5 'a 5'; squash; edit b 5 again", "content"),
    "squash after merging the target": ("work; moved_on; catch_up merge --no-edit; edit a 9 more; squash", "content"),
    "squash after rebasing": ("work; moved_on; catch_up rebase; squash; edit a 5 again", "content"),
    "squash, then the target merged back": ("work; squash; moved_on; catch_up merge --no-edit", "content"),
    "squash, after a look at the target": (
        "work; moved_on; catch_up checkout -q; git checkout -q fm/t1; squash",
        "content",
    ),
    "squash, after a rebase that was taken back": (
        "work; moved_on; catch_up rebase; git reset -q --hard ORIG_HEAD; squash",
        "content",
    ),
    "squash in two parts": ("edit a 5 first; squash; task; edit b 5 second; squash", "content"),
    "squash through another branch": (
        "work; forge; git checkout -qb next; squash; edit a 5 again; git checkout -q main; git merge -q --no-ff next",
        "content",
    ),
    **{
        f"squash after merges both ways, the {newer} newer": (
            f"""later() {{ (export GIT_COMMITTER_DATE="$(($(date +%s) + 60)) +0000"; "$@"); }}; {script}
            publish; merge; task; git pull -q --no-rebase --no-edit origin main; edit b 5 y; squash; edit b 5 again""",
            "content",
        )
        for newer, script in (("task", "later edit a 5 x; moved_on"), ("target", "edit a 5 x; later moved_on"))
    },
    "rebase": ("work; moved_on; pick", "content"),
    "rebase, same lines changed again": ("work; moved_on; pick; edit a 5 again; edit b 5 again", "content"),
    "rebase of work that undid part of itself": (
        "work; edit a 25 x; edit a 25 'a 25'; moved_on; pick; edit b 5 again",
        "content",
    ),
    "cherry-picks in another order": ("work; moved_on; take; git cherry-pick FETCH_HEAD FETCH_HEAD^", "content"),
    "pushed branch": (f"work; {PUSH}refs/heads/review", "remote"),
    "pushed branch that has moved on": (
        "work; take; git checkout -qb review FETCH_HEAD; edit c 1 more; git push -q origin review",
        "remote",
    ),
    "pull request": (f"work; {PUSH}refs/pull/7/head", "remote"),
    "merge request that has moved on": (
        f"work; take; git checkout -q FETCH_HEAD; edit c 1 more; {PUSH}refs/merge-requests/7/head",
        "remote",
    ),
    "pushed to a second remote": (
        "work; git init -q --bare ../../../fork; git remote add fork ../fork; git -C ../../../app push -q fork fm/t1",
        "remote",
    ),
}
UNLANDED = {
    "never merged": "work",
    "never merged, target moved": "work; moved_on",
    "a commit after the squash": "work; squash; task; edit c 20 late",
    "a commit after the merge": "work; merge; task; edit a 5 late",
    "a commit after the push": f"work; {PUSH}refs/heads/review; edit c 20 late",
    "one of two commits picked": "work; moved_on; take; git cherry-pick FETCH_HEAD",
    "another change to the same line": "edit a 5 mine; forge; edit a 5 theirs",
    "the same text elsewhere": "edit a 5 same; forge; edit a 25 same",
    "differs in spaces only": "edit a 5 '  text'; forge; edit a 5 text",
    "mode left out": "change a 5 x; chmod +x a; save Both; forge; edit a 5 x",
    "deletion left out": "change a 5 x; rm b; save Both; forge; edit a 5 x",
    "another binary": "printf '\\0a' >bin; save Mine; forge; printf '\\0b' >bin; save Theirs",
    "commits that add up to nothing": "add new text; git rm -q new; save Undo; moved_on",
    "an empty commit": "git commit -q --allow-empty -m Empty",
    "an undo after the squash": "work; squash; task; edit b 5 'b 5'",
    "an undo of the last commit after a rebase": "work; moved_on; pick; edit b 5 again; task; edit b 5 'b 5'",
    "an undo of a line that the target changed again": "work; squash; edit b 5 again; task; edit b 5 'b 5'",
    "a new file removed after the squash": "edit a 5 x; add new text; squash; task; git rm -q new; save Undo",
    "amended after the squash to drop a hunk": (
        "change a 5 x; edit a 25 y; squash; task; change a 25 'a 25'; git commit -qa --amend -m Less"
    ),
    "amended after a fast-forward to drop a hunk": (
        """change a 5 x; edit a 25 y; take; git merge -q FETCH_HEAD
        task; change a 25 'a 25'; git commit -qa --amend -m Less"""
    ),
    "a merge driver that keeps ours": (
        """git config merge.ours.driver true; echo '* merge=ours' >"$(git rev-parse --git-path info/attributes)"
        git config --global merge.ours.driver true; edit a 5 mine; forge; add .gitattributes '* merge=ours'
        edit a 5 theirs"""
    ),
    "a merge of the target with a change of its own": (
        "work; squash; catch_up merge --no-commit; change c 9 slipped-in; save Merge"
    ),
    "squashed onto a local branch that is not the target": (
        "work; cd ../../../app; git checkout -qb side; git merge -q --squash fm/t1; save Squash"
    ),
    "pushed, then deleted on the remote": f"work; {PUSH}refs/heads/review; forge; git push -q origin :review",
    "squashed, then forced off the remote": (
        "work; squash; publish; git -C $TREE fetch -q; git reset -q --hard HEAD^; git push -qf"
    ),
    "a tag named as the target": "work; git tag main; git tag origin/main",
    "a replaced commit": "work; moved_on; publish; task; git fetch -q; git replace --graft origin/main HEAD",
    "unrelated history": "git checkout -q --orphan fresh; add new text",
}
# Landed as a person would see it, but no commit of the target has all of the branch's change.
BEYOND_PROOF = {
    "conflict resolved by hand": "edit a 5 mine; forge; edit a 5 theirs; take; edit a 5 both",
    "first pick changed before the second": (
        "work; moved_on; take; git cherry-pick FETCH_HEAD^; edit a 5 again; git cherry-pick FETCH_HEAD"
    ),
}


@pytest.fixture
def tree(world, crew):
    histories.begin(world)
    return crew.acquire()


@pytest.mark.parametrize("shape", LANDED)
def test_landed(world, crew, tree, shape):
    script, proof = LANDED[shape]
    histories.play(world, tree, script)
    assert crew.teardown()["landed"] == proof


@pytest.mark.parametrize("shape", [*UNLANDED, *BEYOND_PROOF])
def test_refused(world, crew, tree, shape):
    histories.play(world, tree, {**UNLANDED, **BEYOND_PROOF}[shape])
    assert reasons(crew.refused()) == ["unlanded-commits"]


def test_with_the_remote_unreachable_only_local_proofs_count(world, crew, tree):
    histories.play(world, tree, f"work; {PUSH}refs/heads/review")
    shutil.rmtree(world.origin)
    assert "origin was not reached" in crew.refused()["msg"]
    world.sh("git merge -q --squash fm/t1; git commit -qm Squash", world.project)
    assert crew.teardown()["landed"] == "content"


def test_a_project_with_no_remote(world, crew):
    world.git(world.project, "remote", "remove", "origin")
    world.commit(crew.acquire())
    assert reasons(crew.refused()) == ["unlanded-commits"]
    world.git(world.project, "merge", "fm/t1")
    assert crew.teardown()["landed"] == "ancestor"


def test_the_target_is_the_base_branch(world, crew):
    world.git(world.project, "push", "origin", "main:release")
    world.commit(crew.acquire(base="release"))
    world.sh("git merge -q --squash fm/t1; git commit -qm Squash", world.project)
    assert "not landed on release" in crew.refused()["msg"]
    world.git(world.project, "push", "origin", "main:release")
    assert crew.teardown()["landed"] == "content"


CLONES = {
    "single-branch": "git clone -q --single-branch {url} app",
    "shallow": "git clone -q --depth 1 {url} app",
    "blobless": "git clone -q --filter=blob:none {url} app",
    "treeless": "git clone -q --filter=tree:0 {url} app",
    "bare": "git clone -q --bare {url} app",
    "reftable": "git clone -q --ref-format=reftable {url} app",
    "sha256": """git init -q --bare --object-format=sha256 new.git
        git -C forge fast-export main | git -C new.git fast-import --quiet
        rm -rf app.git forge; mv new.git app.git; git clone -q {url} forge; git clone -q {url} app""",
}


@pytest.mark.parametrize("kind", CLONES)
def test_each_kind_of_clone(world, crew, kind):
    histories.begin(world)
    world.git(world.origin, "config", "uploadpack.allowFilter", "true")
    shutil.rmtree(world.project)
    if kind == "reftable" and "ref-format" not in world.run("git", "clone", "-h", check=False).stdout:
        pytest.skip("reftable takes git 2.45")
    world.sh(CLONES[kind].format(url=f"file://{world.origin}"))
    tree = crew.acquire()
    script = """forge; edit a 30 other; edit b 30 other; task; add dropped text; git reset -q --hard HEAD^; work
        git update-ref refs/worktree/mine $(git commit-tree -m Mine HEAD^{tree})
        echo staged >new; git add new; rm new"""
    histories.play(world, tree, script)
    assert reasons(crew.refused()) == ["uncommitted-changes", "unlanded-commits"]
    crew.round_trip(tree, force=True)
    histories.play(world, tree, "git reset -q; squash; edit a 5 again; edit b 9 later")
    world.git(world.project, "fetch", "--quiet", "origin", "main")  # In a partial clone, without the files.
    before = crew.everything()
    assert crew.teardown(check=True)["landed"] == "content"
    assert crew.everything() == before
    # Git forgets the tree altogether, so the restore has only the branch to go by.
    world.git(world.project, "worktree", "remove", tree)
    crew.teardown()
    crew.restore()
    assert world.git(tree, "status", "--porcelain", "--branch") == "## fm/t1"
