"""One real agent program in a private world, on the scripted model, and what a person can do to it."""

import os
import shlex
import time
from contextlib import contextmanager

from agents.setups import SETUPS
from support.programs import need
from support.world import eventually


class Rig:
    def __init__(self, world, model, harness):
        self.world, self.model, self.harness = world, model, harness
        directory = os.path.dirname(need(harness, "scripts/install-agents"))
        world.env["PATH"] = f"{world.bin}:{directory}:{world.env['PATH']}"

    @property
    def inbox(self):
        return self.world.inbox()

    def configure(self, trusted=True):
        self.world.env.update(SETUPS[self.harness](self.world, self.model.url, trusted))

    def spawn(self, *arguments, **options):
        """Spawn on a trusted project, and wait for the first turn to end."""
        self.configure()
        spawned = self.world.spawn("t1", "--harness", self.harness, *arguments, **options)
        eventually(lambda: self.model.heard("Follow your brief"), timeout=90)
        self.await_state("idle")
        return spawned

    def state(self):
        return self.world.bosun("status")["tasks"][0]["agent"]

    def await_state(self, state):
        # Without the pause, asking would take one of the cores that the agent needs.
        eventually(lambda: self.state() == state or time.sleep(0.2))

    def script(self, name, body):
        """A line that makes the model run a script. It is in the worktree, where every sandbox lets it write."""
        path = self.world.root / f"{name}.sh"
        path.write_text(f"mkdir -p build; cd build\n{body}\n")
        return f"run: sh {shlex.quote(str(path))}"

    def made(self, name):
        """A file that a script wrote. git ignores its directory."""
        return self.world.worktree() / "build" / name

    def deed(self, name):
        """A steer that adds this name to `deeds`."""
        return self.script(name, f"echo {name} >>deeds")

    def send(self, name, *arguments):
        return self.world.send("t1", self.deed(name), *arguments)

    def deeds(self):
        return self.made("deeds").read_text().split() if self.made("deeds").exists() else []

    def ring(self, *arguments):
        return self.world.bosun("ring", "t1", "--no-watch", *arguments)["tasks"][0]

    def unread(self):
        return sorted(path.name for path in self.inbox.glob("*.msg"))

    def await_drained(self):
        eventually(lambda: not self.unread(), timeout=90)
        self.await_state("idle")

    def shown(self):
        return self.world.tmux("capture-pane", "-p", "-t", self.world.record()["tmux_pane"])

    def press(self, *keys):
        self.world.tmux("send-keys", "-t", self.world.record()["tmux_pane"], *keys)

    def approve(self, until):
        """Press Enter at a dialog. Claude Code ignores keys for a moment after it opens one."""
        if self.harness == "codex":  # It puts its dialog off for as long as keys keep coming.
            eventually(lambda: until() or " 1. " in self.shown())
        eventually(lambda: until() or self.press("Enter") or time.sleep(0.3))

    def draft(self, text):
        self.world.tmux("set-buffer", "--", text, ";", "paste-buffer", "-pd", "-t", self.world.record()["tmux_pane"])
        eventually(lambda: text[:40] in self.shown())

    def type(self, text):
        self.draft(text)
        self.press("Enter")

    @contextmanager
    def busy(self):
        """The agent is in the middle of a command for as long as the block lasts."""
        self.type(self.script("busy", "touch began; until [ -e finish ]; do sleep 0.05; done; rm began finish"))
        began = self.made("began")
        eventually(began.exists)
        self.await_state("working")
        yield
        if began.exists():
            began.with_name("finish").touch()
