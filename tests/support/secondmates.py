"""A secondmate that the shell agent plays."""

from support.world import eventually

# A marked steer starts with words that no shell knows, so its script goes on the next line.
REPLY = '\necho "done [$(grep -oh "corr=[0-9a-f]*" "$FM_TASK_INBOX"/*.msg | head -1)]: answered" >> "$FM_TASK_STATUS"'


def provision(world, *arguments, task="mate", path=None, **options):
    where = ("--path", path or world.root / task)
    return world.bosun(
        "secondmate", task, *where, "--project", "app", "--harness", "shell", "--no-watch", *arguments, **options
    )


def give_it_a_task(world, home, task="child"):
    """Have the secondmate spawn a task and leave work in it."""
    world.send(
        "mate", f"\nbosun spawn {task} --project app --harness shell --no-watch --brief 'echo work > wip'", "--wait"
    )
    wip = home / "worktrees" / task / "wip"
    eventually(wip.exists)
    return wip


def pending(world, corr):
    return dict(line.split("=", 1) for line in (world.home / "state/pending-replies" / corr).read_text().splitlines())
