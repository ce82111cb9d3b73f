"""Orca 1.4. Its worktrees are real ones, under `~/orca/workspaces`."""

import subprocess
import sys
from pathlib import Path
from uuid import uuid4

from .terminal_program import SHELL, Exit, TerminalProgram, options

_FLAGS = ("json", "help", "force", "no-parent", "enter", "interrupt", "screen")


def _error(code, message=""):
    return Exit(1, {"id": "local", "ok": False, "error": {"code": code, "message": message or code}})


def _summary(terminal):
    ids = {name: getattr(terminal, name) for name in ("handle", "tabId", "ptyId", "worktreeId")}
    return {**ids, "title": terminal.title, "connected": terminal.running}


class Orca(TerminalProgram):
    program = "orca-ide" if sys.platform == "linux" else "orca"
    holds_exited = True

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.repos, self.comments = {}, {}

    def answer(self, words):
        named, path = options(words, *_FLAGS)
        if named.pop("help", False):
            return f"Usage: orca worktree create --name <name> {'' if self.outdated else '[--no-parent]'} [--json]\n"
        del named["json"]
        return {"id": "local", "ok": True, "result": getattr(self, f"_{'_'.join(path)}")(**named)}

    def _git(self, directory, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=directory, env=self.env, capture_output=True, text=True)
        if check and done.returncode:
            raise _error("runtime_error", done.stderr)
        return done.stdout

    def _status(self):
        return {"runtime": {"reachable": True, "state": "ready"}}

    def _repo_add(self, path):
        self.repos.setdefault(path, str(uuid4()))
        return self._repo_show(f"path:{path}")

    def _repo_show(self, repo):
        for path, repo_id in self.repos.items():
            if repo in (f"path:{path}", f"id:{repo_id}"):
                return {"repo": {"id": repo_id, "path": path}}
        raise _error("repo_not_found")

    def _worktree_list(self, repo, limit=None):
        """Every worktree that git knows, whoever made it."""
        found, worktrees = self._repo_show(repo)["repo"], []
        for entry in self._git(found["path"], "worktree", "list", "--porcelain").strip().split("\n\n"):
            fields = dict(line.partition(" ")[::2] for line in entry.splitlines())
            key = f"{found['id']}::{fields['worktree']}"
            facts = {"branch": fields.get("branch", ""), "comment": self.comments.get(key, "")}
            worktrees.append({"id": key, "repoId": found["id"], "path": fields["worktree"], **facts})
        return {"worktrees": worktrees, "truncated": False}

    def _worktree_show(self, worktree):
        for repo in self.repos:
            for found in self._worktree_list(f"path:{repo}")["worktrees"]:
                if worktree in (f"id:{found['id']}", f"path:{found['path']}"):
                    return {"worktree": found}
        raise _error("selector_not_found")

    def _worktree_create(self, repo, name, no_parent, setup, base_branch="HEAD", comment=""):
        """It comes on a branch of Orca's naming, and with a shell."""
        project = Path(self._repo_show(repo)["repo"]["path"])
        path = Path(self.env["HOME"], "orca", "workspaces", project.name, name).resolve()
        self._git(project, "worktree", "add", "--no-track", "-b", f"someone/{name}", str(path), base_branch)
        key = self._worktree_show(f"path:{path}")["worktree"]["id"]
        self.comments[key] = comment
        self._terminal_create(f"id:{key}")
        return self._worktree_show(f"id:{key}")

    def _worktree_rm(self, worktree, force):
        """It takes the terminals and the checked-out branch with it."""
        found = self._worktree_show(worktree)["worktree"]
        project = self._repo_show(f"id:{found['repoId']}")["repo"]["path"]
        self.close(*self.having(worktreeId=found["id"]))
        self._git(project, "worktree", "remove", "--force", found["path"])
        self._git(project, "branch", "-D", found["branch"].removeprefix("refs/heads/"), check=False)
        self.comments.pop(found["id"], None)
        return {"removed": True}

    def _terminal(self, handle):
        for terminal in self.having(handle=handle):
            return terminal
        raise _error("terminal_handle_stale")

    def _terminal_create(self, worktree, title=None, command=None):
        found = self._worktree_show(worktree)["worktree"]
        ids = {"handle": f"term_{uuid4()}", "tabId": str(uuid4()), "ptyId": str(uuid4()), "worktreeId": found["id"]}
        terminal = self.open(SHELL, found["path"], title=title, **ids)
        if command:
            terminal.type(f"{command}\r")
        return {"terminal": _summary(terminal)}

    def split(self, terminal):
        ids = {"tabId": terminal.tabId, "ptyId": str(uuid4()), "worktreeId": terminal.worktreeId}
        return self.open(SHELL, "/", title=terminal.title, handle=f"term_{uuid4()}", **ids)

    def _terminal_list(self, worktree, limit):
        found = self.having(worktreeId=self._worktree_show(worktree)["worktree"]["id"])
        return {"terminals": [_summary(terminal) for terminal in found], "truncated": False}

    def _terminal_read(self, terminal, limit, screen=False):
        """Blank rows are left out, and so is what is typed after an agent's prompt."""
        rows = self._terminal(terminal).lines() if screen else self._terminal(terminal).lines(int(limit))
        read = {"tail": [row.rstrip() for row in rows if row.strip()], "source": "screen" if screen else "stream"}
        if screen and read["tail"] and read["tail"][-1].startswith("\u276f "):
            read["tail"][-1], read["draft"] = read["tail"][-1].split(" ", 1)
        return {"terminal": read}

    def _terminal_send(self, terminal, text="", enter=False, interrupt=False):
        if not self._terminal(terminal).running:
            raise _error("terminal_not_writable")
        self._terminal(terminal).type(text + "\r" * enter + "\x03" * interrupt)
        return {"send": {"handle": terminal, "accepted": True}}

    def _terminal_close(self, terminal):
        self.close(self._terminal(terminal))
        return {"close": {"handle": terminal, "ptyKilled": True}}
