"""A home as firstmate leaves it: no token, an agent typed into a shell, and a Treehouse slot without a lease."""

import pytest
from support.steering import DOORBELL
from support.world import eventually

TREEHOUSE = """case $1 in
status) echo '[]' ;;
return) for slot; do :; done; git worktree remove --force "$slot" ;;
esac"""


@pytest.fixture
def crew(world):
    """Two tasks, one of whose window names starts with the other's."""
    world.program("treehouse", TREEHOUSE)
    for folder in ("config", "data", "projects", "state"):
        (world.home / folder).mkdir(parents=True)
    world.tmux("new-session", "-d", "-s", "firstmate")
    for task in ("fix", "fix-two"):
        slot = world.root / "pool" / task
        world.git(world.project, "worktree", "add", "-q", "-b", f"fm/{task}", slot)
        pane = world.tmux("new-window", "-dP", "-F", "#{pane_id}", "-n", f"fm-{task}", "-c", slot, "sh", "-i").strip()
        world.tmux("send-keys", "-t", pane, f"cat > {world.root}/{task}.typed", "Enter")
        eventually((world.root / f"{task}.typed").exists)
        (world.home / "state" / f"{task}.meta").write_text(
            f"window=firstmate:fm-{task}\nendpoint_task_id={task}\nworktree={slot}\nproject={world.project}\n"
            "harness=cat\nkind=ship\nmode=local-only\nyolo=off\nmodel=default\neffort=default\nbusy_gen=g1\n"
        )
        (world.home / "state" / f"{task}.busy-gen").write_text("g1\n")


def windows(world):
    return world.tmux("list-windows", "-F", "#{window_name}").split()[1:]


def test_its_tasks_are_listed_steered_and_torn_down(world, crew):
    assert [(row["id"], row["branch"], row["needs"]) for row in world.bosun("status")["tasks"]] == [
        ("fix", "fm/fix", ""),
        ("fix-two", "fm/fix-two", ""),
    ]
    assert world.send("fix", "hi")["rung"]
    eventually(lambda: DOORBELL in (world.root / "fix.typed").read_text())
    world.commit(world.worktree("fix"))
    assert world.bosun("teardown", "fix", status=3)["reason"] == "unlanded-commits"
    world.git(world.project, "merge", "-q", "fm/fix")
    world.bosun("teardown", "fix")
    assert windows(world) == ["fm-fix-two"] and not (world.root / "pool" / "fix").exists()
    assert sorted(path.name for path in (world.home / "state").iterdir()) == ["fix-two.busy-gen", "fix-two.meta"]


def test_a_window_that_only_starts_with_the_name_is_never_touched(world, crew):
    world.tmux("kill-window", "-t", "=firstmate:=fm-fix")
    assert world.send("fix", "hi")["reason"] == "dead"
    world.bosun("teardown", "fix")
    assert windows(world) == ["fm-fix-two"] and (world.root / "fix-two.typed").read_text() == ""


def test_a_shell_whose_agent_has_ended_is_not_rung(world, crew):
    world.tmux("send-keys", "-t", "=firstmate:=fm-fix", "C-d")
    eventually(lambda: world.bosun("status", "fix")["agent"] == "dead")
    assert not world.send("fix", "hi")["rung"]
