"""Times a checkout of firstmate: `firstmate.py CHECKOUT REPEATS`, which prints the samples as JSON.

Its teardown signals processes anywhere on the machine, so `run.py` starts this in a PID namespace of its own.
"""

import json
import os
import sys
from contextlib import closing
from pathlib import Path

from measuring import Timings
from repositories import fill
from support.world import World, eventually

TREEHOUSE = """case $1 in
get) slot=$(mktemp -d "$HOME/slot.XXXXXX")/tree
     git worktree add -q --detach "$slot" origin/main && cd "$slot" && exec bash --norc ;;
return) for slot; do :; done; git worktree remove --force "$slot" ;;
esac"""
CLAUDE = """rule=────────────────────
while printf '\\033[2J\\033[H\\n%s\\n\\342\\235\\257 \\n%s\\n\\033[2A\\033[2C' $rule $rule; read -r line; do
    echo "$line" >> "$HOME/heard"
done"""


def main(checkout, repeats):
    timings = Timings()
    with closing(World()) as world:
        fill(world)
        world.program("treehouse", TREEHOUSE)
        world.program("claude", CLAUDE)
        world.env["FM_SEND_SETTLE"] = "0"
        for folder in ("config", "data", "projects", "state"):
            (world.home / folder).mkdir(parents=True)
        world.tmux("new-session", "-d", "-s", "firstmate", ";", "set", "-g", "default-command", "bash --norc")
        heard = world.user_home / "heard"
        for task in (f"bench-{os.urandom(4).hex()}" for _ in range(repeats)):
            (world.home / "data" / task).mkdir()
            (world.home / "data" / task / "brief.md").write_text("Delivery contract: mode=local-only\n")
            flags = ("--harness", "claude", "--mode", "local-only", "--yolo", "off")
            timings.run("spawn", world, checkout / "bin/fm-spawn.sh", task, world.project, *flags)
            tree = world.worktree(task)
            timings.run("send", world, checkout / "bin/fm-send.sh", task, task)
            eventually(lambda task=task: heard.exists() and task in heard.read_text())
            timings.run("teardown", world, checkout / "bin/fm-teardown.sh", task)
            assert not tree.exists()
    print(json.dumps(timings.seconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
