"""A private world for one test: its own HOME, environment, tmux server, project and crew home."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

BOSUN = str(Path(sys.executable).with_name("bosun"))
_GITCONFIG = """[user]
name = Test
email = test@localhost
[init]
defaultBranch = main
[protocol "file"]
allow = always
[gc]
auto = 0
"""


def eventually(condition, timeout=30):
    """Wait for something to become true, and return it."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout} s"
        time.sleep(0.02)
    return value


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def tree_state(*roots):
    """Every path below these, with its mode and content."""
    found = {}
    for path in (path for root in roots if root.exists() for path in (root, *root.rglob("*"))):
        mode = path.lstat().st_mode
        content = os.readlink(path) if stat.S_ISLNK(mode) else path.read_bytes() if stat.S_ISREG(mode) else None
        found[str(path)] = (mode, content)
    return found


class World:
    def __init__(self):
        # Short, because it holds unix sockets.
        self.root = Path(tempfile.mkdtemp(prefix="w", dir="/tmp")).resolve()
        self.user_home, self.bin, self.temp = (self.root / name for name in ("user", "bin", "tmp"))
        for directory in (self.user_home, self.bin, self.temp):
            directory.mkdir()
        (self.user_home / ".gitconfig").write_text(_GITCONFIG)
        self.home = self.root / "home"
        self.env = {
            "HOME": str(self.user_home),
            "PATH": f"{self.bin}:{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin",
            "TMPDIR": str(self.temp),
            "TMUX_TMPDIR": str(self.temp),
            "FM_HOME": str(self.home),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/sh",
            "GIT_CONFIG_NOSYSTEM": "1",
            # Whatever inherits this was started by the test, and is ended with it.
            "TEST_WORLD": str(self.root),
        }
        self._started = []
        self.project, self.origin = self.new_project("app")

    def run(self, *argv, cwd=None, env=None, stdin=None, check=True):
        done = subprocess.run(
            [os.fspath(word) for word in argv],
            cwd=cwd or self.root,
            env={name: value for name, value in {**self.env, **(env or {})}.items() if value is not None},
            input=stdin or "",
            capture_output=True,
            errors="surrogateescape",
        )
        assert not check or done.returncode == 0, f"{argv}: {done.stdout}{done.stderr}"
        return done

    def start(self, *argv, cwd=None, **options):
        """A process that runs beside the test."""
        process = subprocess.Popen([os.fspath(word) for word in argv], cwd=cwd or self.root, env=self.env, **options)
        self._started.append(process)
        return process

    def sh(self, script, cwd=None):
        return self.run("sh", "-ec", script, cwd=cwd).stdout.strip()

    def git(self, directory, *arguments):
        return self.run("git", "-C", directory, *arguments).stdout.strip()

    def tmux(self, *arguments, check=True):
        return self.run("tmux", *arguments, check=check).stdout

    def program(self, name, script):
        """Put a shell script on the world's PATH."""
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def commit(self, directory, files=None, message="Change"):
        for name, content in (files or {f"{os.urandom(4).hex()}.txt": "new\n"}).items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(content)
        self.run("sh", "-ec", 'git add -A; git commit -qm "$1"', "sh", message, cwd=directory)
        return self.git(directory, "rev-parse", "HEAD")

    def new_project(self, name):
        """A clone, and the bare repository that is its origin."""
        script = """git init -q --bare "$1.git"; git clone -q "$1.git" "$1"; cd "$1"
            echo hello >README.md; printf '.env\\nnode_modules/\\nbuild/\\n' >.gitignore
            git add -A; git commit -qm First; git push -q origin main"""
        self.run("sh", "-ec", script, "sh", name)
        return self.root / name, self.root / f"{name}.git"

    def bosun(self, verb, *arguments, status=0, **options):
        """Run the command and return its JSON. `status` is the exit status to insist on, or None for any."""
        done = self.run(BOSUN, verb, "--json", *arguments, check=False, **options)
        assert status in (None, done.returncode) and "Traceback" not in done.stderr, done.stdout + done.stderr
        return json.loads(done.stdout)

    def spawn(self, task="t1", *arguments, watch=False, project=None, **options):
        """Spawn a task, by default with the shell agent and no watcher, and return the result."""
        agent = () if {"--harness", "--command"} & set(arguments) else ("--harness", "shell")
        watcher = () if watch else ("--no-watch",)
        return self.bosun("spawn", task, "--project", project or self.project, *agent, *watcher, *arguments, **options)

    def send(self, task, *arguments, **options):
        return self.bosun("send", task, "--no-watch", *arguments, **options)

    def record(self, task="t1"):
        return dict(line.split("=", 1) for line in (self.home / "state" / f"{task}.meta").read_text().splitlines())

    def worktree(self, task="t1"):
        return Path(self.record(task)["worktree"])

    def agent_pid(self, task="t1"):
        return int(self.record(task)["bosun_process"].split()[0])

    def inbox(self, task="t1"):
        return self.home / "state" / f"{task}.inbox"

    def screen(self, task="t1"):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-", "-t", self.record(task)["tmux_pane"])

    def processes(self):
        """The pids of everything that runs with this world's environment."""
        listing = subprocess.run(["ps", "axeww", "-o", "pid=,args="], capture_output=True, errors="replace").stdout
        rows = (line.split() for line in listing.splitlines())
        return [int(row[0]) for row in rows if f"TEST_WORLD={self.root}" in row and int(row[0]) != os.getpid()]

    def close(self):
        self.tmux("kill-server", check=False)
        while pids := self.processes():
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        for process in self._started:
            with process:
                process.kill()
        subprocess.run(["chmod", "-R", "u+rwx", self.root], capture_output=True)
        shutil.rmtree(self.root, ignore_errors=True)
