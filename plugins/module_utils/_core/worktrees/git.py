"""Running git. GitPython is only the runner: its own readers are wrong on reftable, SHA-256 and index v4."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import CrewError
from ..host import programs
from ..text import tail, without_credentials

_SECONDS_BETWEEN_LOOKS = 0.2
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    # Looking must not rewrite the index, which check mode forbids and the agent may have locked.
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
}
COMMITTER = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "bosun.crew"), ("EMAIL", "bosun@localhost"))
}


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def program() -> str:
    return programs.require("git", "Install git, as with `apt install git` or `brew install git`.")


def _await(process: subprocess.Popen[bytes], timeout: float | None) -> tuple[bytes, bytes]:
    """Git's output. A process that a hook leaves in the background can hold the pipes open long after git ends."""
    began = time.monotonic()
    while True:
        ended = process.poll() is not None
        try:
            return process.communicate(timeout=_SECONDS_BETWEEN_LOOKS)
        except subprocess.TimeoutExpired as so_far:
            if ended:
                return so_far.stdout or b"", so_far.stderr or b""
            if timeout is not None and time.monotonic() - began > timeout:
                raise


class Git:
    def __init__(
        self, directory: str | Path, options: Sequence[str] = (), env: Mapping[str, str] | None = None
    ) -> None:
        self.directory = directory
        self.options = options
        self.env = env or {}
        self._program = program()

    def using(self, **env: str) -> Git:
        return Git(self.directory, self.options, {**self.env, **env})

    def attempt(self, *arguments: str | Path, stdin: str = "", timeout: float | None = None) -> Outcome:
        # GitPython takes as long to import as a whole send, and looks for git as it does so.
        os.environ.setdefault("GIT_PYTHON_GIT_EXECUTABLE", self._program)
        import git

        # -C, because GitPython runs git in our own directory when its working directory is missing.
        argv = [self._program, "-C", str(self.directory), *self.options, *map(str, arguments)]
        stray = [name for name in programs.REPOSITORY_VARIABLES if name in os.environ and name not in self.env]
        if stray:
            argv = ["env", *(word for name in stray for word in ("-u", name)), *argv]
        running = git.Git("/").execute(argv, as_process=True, istream=subprocess.PIPE, env={**_ENVIRONMENT, **self.env})
        assert running.proc
        try:
            out, err = running.proc.communicate(os.fsencode(stdin), timeout) if stdin else _await(running.proc, timeout)
        except subprocess.TimeoutExpired:
            running.proc.terminate()
            return Outcome(-1, "", f"no answer in {timeout:g} s")
        return Outcome(running.proc.returncode, os.fsdecode(out), os.fsdecode(err))

    def __call__(self, *arguments: str | Path, stdin: str = "", timeout: float | None = None) -> str:
        """Git's output, less its last newline."""
        outcome = self.attempt(*arguments, stdin=stdin, timeout=timeout)
        if outcome.status:
            verb = next(word for word in map(str, arguments) if word != "-c" and "=" not in word)
            said = without_credentials(tail(outcome.err or outcome.out))
            raise CrewError(
                "git-failed", f"git {verb} failed in {self.directory}: {said}", "Mend that, then try again."
            )
        return outcome.out.removesuffix("\n")

    def lines(self, *arguments: str | Path, stdin: str = "") -> list[str]:
        return [line for line in self(*arguments, stdin=stdin).split("\n") if line]

    def fields(self, *arguments: str | Path, stdin: str = "") -> list[str]:
        """The output of a command that was given -z."""
        return [field for field in self(*arguments, stdin=stdin).split("\0") if field]

    def objects(self, *names: str) -> list[tuple[str, str] | None]:
        """The id and type of each name, or None where there is no such object."""
        stdin = "".join(f"{name}\n" for name in names)
        found = self.using(GIT_NO_LAZY_FETCH="1").lines(
            "cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=stdin
        )
        rows = (line.rpartition(" ") for line in found)
        return [None if kind in ("missing", "ambiguous") else (oid, kind) for oid, _, kind in rows]

    def commits(self, *names: str) -> list[str | None]:
        return [found[0] if found else None for found in self.objects(*(f"{name}^{{commit}}" for name in names))]

    def beyond(self, tips: Sequence[str], others: Sequence[str], *options: str) -> list[str]:
        """The commits that the tips reach and the others do not."""
        stdin = "".join([*(f"{tip}\n" for tip in tips), *(f"^{other}\n" for other in others)])
        return self.lines("rev-list", *options, "--stdin", stdin=stdin)

    def holds(self, tips: Sequence[str], commit: str) -> bool:
        return commit in tips or (bool(tips) and not self.beyond([commit], tips, "--max-count=1"))

    def branch(self) -> str:
        """The branch that HEAD is on, or nothing if it is detached."""
        return self.attempt("symbolic-ref", "--quiet", "HEAD").out.strip().removeprefix("refs/heads/")
