"""Treehouse, a pool of reusable worktrees. A task leases a slot and returns it."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors import CrewError
from ...home import acquisition
from ...home.acquisition import LEASE_KEY, Acquisition
from ...home.layout import Task
from ...host import files, programs
from ...text import tail
from .. import contents
from ..base import Base
from ..project import is_bare
from .base import Provider, Tree
from .running import run_for

_NO_UPDATE_CHECK = {"TREEHOUSE_NO_UPDATE_CHECK": "1"}
_SECONDS_TO_ANSWER = 120


def _program() -> str:
    return programs.require("treehouse", "Install Treehouse, or choose the provider git.")


def _not_understood(reply: object) -> CrewError:
    found = f"Treehouse gave a reply that we do not understand: {tail(str(reply))}"
    return CrewError("provider-failed", found, "Use Treehouse 2.3 or later.")


def _tree(slot: Any) -> Tree:
    if not (
        isinstance(slot, dict) and all(slot.get(key) and isinstance(slot[key], str) for key in ("path", "lease_id"))
    ):
        raise _not_understood(slot)
    return Tree(files.real(slot["path"]), {LEASE_KEY: slot["lease_id"]})


def _output(verb: str, status: int, out: str, err: str) -> str:
    if status:
        found = f"treehouse {verb} failed with exit status {status}: {tail(err)}"
        raise CrewError("provider-failed", found, "Mend that, then try again.")
    return out


def _parsed(reply: str) -> Any:
    try:
        return json.loads(reply)
    except ValueError:
        raise _not_understood(reply) from None


class Treehouse(Provider):
    keeps_the_path = True
    ends_processes = True

    @classmethod
    def check(cls, task: Task, project: Path) -> None:
        _program()
        if is_bare(project):
            raise CrewError("provider-failed", f"Treehouse cannot use the bare {project}.", "Choose the provider git.")

    def _run(self, verb: str, *arguments: str) -> str:
        environment = {**programs.inherited_environment(), **_NO_UPDATE_CHECK}
        argv = [_program(), verb, *arguments]
        done = programs.run(argv, cwd=self.project.path, env=environment, timeout=_SECONDS_TO_ANSWER)
        return _output(verb, done.returncode, done.stdout, done.stderr)

    def _slots(self) -> list[dict[str, Any]]:
        slots = _parsed(self._run("status", "--json")) or []
        if not (isinstance(slots, list) and all(isinstance(slot, dict) and "path" in slot for slot in slots)):
            raise _not_understood(slots)
        return slots

    def _leases(self) -> list[dict[str, Any]]:
        return [slot for slot in self._slots() if slot.get("lease_id")]

    def _under_our_name(self) -> list[dict[str, Any]]:
        return [slot for slot in self._leases() if slot.get("lease_holder") == f"fm-{self.task.id}"]

    def notes(self) -> Mapping[str, str]:
        # A task of the same id in another home has the same holder name.
        return {"not_ours": " ".join(slot["lease_id"] for slot in self._under_our_name())}

    def acquire(self, base: Base, timeout: float) -> Tree:
        set_aside: list[Tree] = []
        with self.project.locked():
            try:
                # Treehouse offers the same slot for as long as it is free, so one that will not do is held meanwhile.
                while self._is_anothers((tree := self._lease(timeout)).path) and tree not in set_aside:
                    set_aside.append(tree)
                return tree
            finally:
                for unwanted in set_aside:
                    self._give_back(unwanted.path, unwanted.keys[LEASE_KEY])

    def _lease(self, timeout: float) -> Tree:
        argv = [_program(), "get", "--lease", "--lease-holder", f"fm-{self.task.id}", "--no-fetch", "--json"]
        status, out, err = run_for(self.task, argv, self.project.path, timeout, **_NO_UPDATE_CHECK)
        if status is None:
            found = f"treehouse get was stopped after {timeout:g} s: {tail(err)}"
            raise CrewError("timeout", found, "Mend that, or give it longer.")
        return _tree(_parsed(_output("get", status, out, err)))

    def _is_anothers(self, slot: Path) -> bool:
        """Clones of one origin share a pool. And firstmate takes no lease, so a dead agent's slot is free."""
        of_another_clone = (slot / ".git").is_file() and slot not in self.project.linked_worktrees()
        return of_another_clone or bool(acquisition.claimants(self.task, slot))

    def _give_back(self, tree: Path, lease: str | None) -> None:
        # Treehouse knows a slot only by its own spelling of the path, which may lead through a link.
        spelled = next((slot["path"] for slot in self._slots() if files.real(slot["path"]) == tree), str(tree))
        self._run("return", "--force", *(["--if-lease-id", lease] if lease else []), spelled)

    def recover(self, notes: Mapping[str, str]) -> Tree | None:
        ours = (slot for slot in self._under_our_name() if slot["lease_id"] not in notes["not_ours"].split())
        return next((tree for tree in map(_tree, ours) if not self._is_anothers(tree.path)), None)

    def holds(self, acquired: Acquisition) -> bool:
        lease = acquired.keys.get(LEASE_KEY)
        # firstmate takes its slots without a lease, so any lease on one is somebody else's.
        on_slot = [slot["lease_id"] for slot in self._leases() if _tree(slot).path == Path(acquired.worktree)]
        return on_slot == ([lease] if lease else [])

    def release(self, acquired: Acquisition, salvaged: Sequence[str]) -> None:
        tree = Path(acquired.worktree)
        # Treehouse leaves ignored files for the next task, which must get the warm caches and none of the secrets.
        for path in salvaged:
            if files.real((tree / path).parent).is_relative_to(tree):
                files.remove_tree(tree / path)
        if admin := self.project.linked_worktrees().get(tree):
            contents.forget_task(tree, admin)
        with self.project.locked():
            self._give_back(tree, acquired.keys.get(LEASE_KEY))
