"""Take one task through the real playbooks, on a scratch repository and a private tmux server."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BIN = Path(sys.executable).parent
STEER = "echo Hello from the crew >greeting.txt && git add . && git commit -qm Greeting"


class Demo:
    def __init__(self, root: Path) -> None:
        self.root = root
        # Nothing of the user's is read or written: not their tmux server, git settings or Ansible configuration.
        self.environment = {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "FM_HOME": str(root / "home"),
            **dict.fromkeys(["HOME", "TMPDIR", "TMUX_TMPDIR"], str(root)),
            **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "Demo"),
            **dict.fromkeys(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"], "demo@localhost"),
            **dict.fromkeys(["ANSIBLE_LOCALHOST_WARNING", "ANSIBLE_INVENTORY_UNPARSED_WARNING"], "false"),
            "PYTHONWARNINGS": "ignore",
            "ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml",
            "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false",
            "ANSIBLE_FORCE_COLOR": str(sys.stdout.isatty() and "NO_COLOR" not in os.environ),
        }

    def run(self, command: str, status: int = 0) -> None:
        print(f"$ {command}", flush=True)
        done = subprocess.run(command, shell=True, cwd=self.root, env=self.environment, input=b"")
        if done.returncode != status:
            sys.exit(f"The demo stops here: that ended with status {done.returncode}, not {status}.")

    def playbook(self, name: str, status: int = 0, **variables: object) -> None:
        given = shlex.quote(json.dumps({"crew_task": "greet", **variables}))
        self.run(f"ansible-playbook bosun.crew.{name} -e {given}", status)

    def wait_for_acknowledgement(self) -> None:
        deadline = time.monotonic() + 30
        while not (self.root / "home/state/greet.inbox/handled/001.msg").exists():
            if time.monotonic() > deadline:
                sys.exit("The demo stops here: the agent did not acknowledge its steer.")
            time.sleep(0.05)

    def show(self) -> None:
        heading("1. Make a scratch repository")
        self.run("git init -q -b main app && git -C app commit -q --allow-empty -m 'First commit'")
        heading("2. Spawn a task. It gets a worktree, a terminal, and the built-in shell agent, which needs no account")
        self.playbook("spawn", crew_project="app", crew_harness="shell", crew_provider="git", crew_watch=False)
        heading("3. Steer it. The message goes into its inbox, and the agent acts on it and acknowledges it")
        self.playbook("steer", crew_message=STEER, crew_message_id="greeting", crew_watch=False)
        self.wait_for_acknowledgement()
        self.run("bosun status")
        heading("4. Try to tear it down. This is meant to fail: its commit is nowhere else yet")
        self.playbook("teardown", status=2)
        heading("5. Land the work, as a squash merge")
        self.run("git -C app merge -q --squash fm/greet && git -C app commit -qm 'Greet' && cat app/greeting.txt")
        heading("6. Tear it down again. The work has landed, so the agent, its terminal and its worktree go")
        self.playbook("teardown")

    def stop_tmux(self) -> None:
        subprocess.run(["tmux", "kill-server"], env=self.environment, capture_output=True)


def heading(text: str) -> None:
    print(f"\n=== {text}.\n", flush=True)


def main() -> None:
    for program in ("git", "tmux"):
        if shutil.which(program) is None:
            sys.exit(f"The demo needs {program}. Install it, then run this again.")
    # Short, because it holds unix sockets.
    with tempfile.TemporaryDirectory(prefix="bosun-demo-", dir="/tmp") as root:
        demo = Demo(Path(root).resolve())
        try:
            demo.show()
        finally:
            demo.stop_tmux()
    heading("Done. The scratch repository, the home and the tmux server are gone")


if __name__ == "__main__":
    main()
