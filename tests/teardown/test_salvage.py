"""A teardown from end to end: what it keeps and reports, and what happens when it cannot finish."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from support.programs import need
from support.world import BOSUN, alive, tree_state
from teardown.crew import items, reasons

AGENT = ("--command", "exec sleep 600")


def as_a_user(world, *arguments):
    """Run the command bound by file modes, which root is not."""
    bound = [need("setpriv", "apt install util-linux"), "--bounding-set=-dac_override,-dac_read_search"]
    return json.loads(world.run(*(bound if os.geteuid() == 0 else []), BOSUN, *arguments, "--json", check=False).stdout)


def test_teardown_restore_and_relaunch(world):
    world.spawn("t1", *AGENT, "--brief", "Work")
    tree, record, pid = world.worktree(), world.record(), world.agent_pid()
    world.send("t1", "Read this")
    (world.home / "state/t1.status").write_text("needs-decision [key=db]: which?\n")
    (tree / ".env").write_text("SECRET=1\n")
    steers = {path.name: path.read_bytes() for path in world.inbox().glob("*.msg")}

    result = world.bosun("teardown", "t1")
    assert (result["kept"], result["unread_steers"], result["open_decisions"]) == ([".env"], 1, 1)
    assert Path(result["salvage"]).stat().st_mode & 0o777 == 0o700
    assert not (alive(pid) or tree.exists() or Path(record["tasktmp"]).exists())
    assert [name for name in os.listdir(world.home / "state") if "t1" in name] == []
    assert (world.home / "data/t1/brief.md").exists()
    assert world.tmux("list-panes", "-a", check=False) == ""
    assert not world.bosun("teardown", "t1")["changed"]

    assert world.bosun("restore", "t1")["changed"]
    assert not world.bosun("restore", "t1")["changed"]
    assert world.record() == record
    assert {path.name: path.read_bytes() for path in world.inbox().glob("*.msg")} == steers
    assert "key=db" in (world.home / "state/t1.status").read_text()
    world.bosun("relaunch", "t1", "--no-watch")
    assert alive(world.agent_pid())


def test_check_mode_predicts_and_writes_nothing(world, crew):
    world.spawn("t1", *AGENT)
    world.commit(world.worktree())
    world.sh("touch README.md notes", world.worktree())
    agent = world.agent_pid()
    for run in (
        lambda check: crew.try_teardown(check=check),
        lambda check: crew.try_teardown(check=check, force=True),
        lambda check: crew.try_restore(check=check),
        lambda check: crew.purge(check, task="t1"),
    ):
        before = crew.everything(), alive(agent)
        foreseen = run(True)
        assert (crew.everything(), alive(agent)) == before
        assert foreseen == run(False)


def test_many_tasks_each_get_a_verdict(world, crew):
    trees = {f"t{number}": crew.acquire(f"t{number}") for number in range(10)}
    (trees["t3"] / "notes").touch()
    result = world.bosun("teardown", *trees, status=3)
    assert {row["id"]: row["reason"] for row in result["tasks"] if row["failed"]} == {"t3": "uncommitted-changes"}
    assert [task for task, tree in trees.items() if tree.exists()] == ["t3"]
    assert world.git(world.project, "branch", "--list", "fm/*", "--format=%(refname:short)") == "fm/t3"


def test_a_scout_needs_a_report_and_its_scratch_is_kept(world, crew):
    world.spawn("t1", *AGENT, "--kind", "scout")
    world.commit(world.worktree())
    (world.worktree() / "notes").touch()
    report = world.home / "data/t1/report.md"
    assert reasons(crew.refused()) == ["no-report"]
    report.write_text("\ufeff \r\n")
    assert reasons(crew.refused()) == ["no-report"]
    report.write_text("Found it.\n")
    assert crew.round_trip(world.worktree())["kept"] == ["notes"]
    crew.teardown()
    world.spawn("t1", *AGENT, "--kind", "scout")
    assert reasons(crew.refused()) == ["no-report"]


@pytest.mark.parametrize(("place", "mode"), [("notes", 0o000), ("notes", 0o600), ("build/deep", 0o300)])
def test_an_unreadable_directory_is_never_taken_for_an_empty_one(world, crew, place, mode):
    tree = crew.acquire()
    world.sh(f"mkdir -p {place}; echo only >{place}/copy", tree)
    (tree / place).chmod(mode)
    (named,) = items(as_a_user(world, "teardown", "t1", "--force"), "unreadable")
    assert named.startswith(str(tree / place))
    (tree / place).chmod(0o700)
    assert (tree / place / "copy").exists()


def test_read_only_directories_go_and_come_back(world, crew):
    tree = crew.acquire()
    world.sh("mkdir -p build/cache; echo a >build/cache/a; chmod -R a-w build", tree)
    before = tree_state(tree)
    assert as_a_user(world, "teardown", "t1")["kept"] == ["build"]
    assert not tree.exists()
    assert not as_a_user(world, "restore", "t1")["failed"]
    assert tree_state(tree) == before
    assert as_a_user(world, "purge", "t1")["held"] == []


@pytest.mark.parametrize("obstacle", ["folder", "pin"])
def test_a_failed_salvage_removes_nothing(world, crew, obstacle):
    tree = crew.acquire()
    world.commit(tree)
    (tree / "notes").write_text("only copy\n")
    blocker = world.home / "data/.salvage" if obstacle == "folder" else world.project / ".git/refs/bosun"
    blocker.write_text(world.git(tree, "rev-parse", "main") + "\n")
    before = crew.state(tree)
    result = crew.try_teardown(force=True)
    assert (result["failed"], result["changed"], crew.state(tree)) == (True, False, before)
    assert crew.purge()["held"] == []
    blocker.unlink()
    crew.round_trip(tree, force=True)


def test_salvage_on_another_file_system_is_copied(world, crew, monkeypatch):
    def no_link(*_):
        raise OSError(18, "Invalid cross-device link")

    tree = crew.acquire()
    world.sh("mkdir build; echo a >build/a; echo b >run; chmod 700 run", tree)
    monkeypatch.setattr(os, "link", no_link)
    assert crew.round_trip(tree, force=True)["kept"] == ["build", "run"]


class TestInterruptedRemoval:
    @pytest.fixture
    def tree(self, world, crew):
        tree = crew.acquire()
        world.commit(tree, {"src/a": "a\n", "src/b": "b\n"})
        world.sh("echo x >notes; echo y >.env", tree)
        world.sh("mkdir older; echo precious >older/a")
        return tree

    def interrupt(self, world, crew, damage):
        """Kill a teardown when git's removal has done this much."""
        dying = f"cd {world.home}/worktrees/t1; {damage}; kill -KILL $PPID; exit"
        world.program("git", f'case "$*" in *"worktree remove"*) {dying};; esac; exec {shutil.which("git")} "$@"')
        assert world.run(BOSUN, "teardown", "t1", "--force", check=False).returncode == -signal.SIGKILL
        (world.bin / "git").unlink()
        # This also breaks the locks that it left.
        assert crew.try_restore()["reason"] == crew.purge(task="t1")["reason"] == "interrupted"

    @pytest.mark.parametrize(
        "damage",
        [":", "rm -f .git notes src/a", "rm -rf .git src/a ../../../app/.git/worktrees; chmod -R u+w .", "rm -r $PWD"],
    )
    def test_it_is_finished_by_running_it_again(self, world, crew, tree, damage):
        before = crew.state(tree)
        world.sh("mkdir node_modules; touch node_modules/a", tree)
        self.interrupt(world, crew, damage)
        assert crew.teardown()["kept"] == [".env", "notes"]
        assert not tree.exists()
        crew.collect_garbage()
        crew.restore()
        assert crew.state(tree) == before

    @pytest.mark.parametrize(
        "work",
        [
            "echo new >new",
            "echo new >src/a",
            "echo new >n; mv n .env",
            "mv ../../../older .",
            "rm -r src; mv ../../../older src",
            "git commit -q --allow-empty -m Later",
        ],
    )
    def test_work_done_since_is_guarded_again(self, world, crew, tree, work):
        self.interrupt(world, crew, ":")
        world.sh(work, tree)
        assert "unlanded-commits" in reasons(crew.refused())
        crew.round_trip(tree, force=True)

    def test_somebody_who_has_entered_the_tree_since_is_a_refusal(self, world, crew, tree):
        self.interrupt(world, crew, ":")
        world.start("sleep", "600", cwd=tree)
        assert reasons(crew.refused()) == ["foreign-process"]

    def test_a_file_in_the_trees_place_is_not_removed(self, world, crew, tree):
        self.interrupt(world, crew, "rm -r $PWD")
        tree.write_text("mine\n")
        assert reasons(crew.refused(force=True)) == ["not-a-worktree"]
