"""Treehouse, a pool of reusable worktrees. A task leases a slot and returns it."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors import CrewError
from ...home.acquisition import Acquisition
from ...home.layout import Task
from ...host import files, programs
from ...text import tail
from .. import contents
from ..base import Base
from .base import Provider, Tree

_LEASE_KEY = "treehouse_lease_id"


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
    return Tree(files.real(slot["path"]), {_LEASE_KEY: slot["lease_id"]})


class Treehouse(Provider):
    keeps_the_path = True
    ends_processes = True

    @classmethod
    def check(cls, task: Task, project: Path) -> None:
        _program()

    def _run(self, *arguments: str, timeout: float = 120) -> str:
        environment = {**programs.inherited_environment(), "TREEHOUSE_NO_UPDATE_CHECK": "1"}
        done = programs.run([_program(), *arguments], cwd=self.project.path, env=environment, timeout=timeout)
        if done.returncode:
            found = f"treehouse {arguments[0]} failed with exit status {done.returncode}: {tail(done.stderr)}"
            raise CrewError("provider-failed", found, "Mend that, then try again.")
        return done.stdout

    def _ask(self, *arguments: str, timeout: float = 120) -> Any:
        reply = self._run(*arguments, "--json", timeout=timeout)
        try:
            return json.loads(reply)
        except ValueError:
            raise _not_understood(reply) from None

    def _leases(self) -> list[dict[str, Any]]:
        slots = self._ask("status") or []
        if not (isinstance(slots, list) and all(isinstance(slot, dict) for slot in slots)):
            raise _not_understood(slots)
        return [slot for slot in slots if slot.get("lease_id")]

    def _under_our_name(self) -> list[dict[str, Any]]:
        return [slot for slot in self._leases() if slot.get("lease_holder") == f"fm-{self.task.id}"]

    def notes(self) -> Mapping[str, str]:
        # A task of the same id in another home has the same holder name.
        return {"not_ours": " ".join(slot["lease_id"] for slot in self._under_our_name())}

    def acquire(self, base: Base, timeout: float) -> Tree:
        with self.project.locked():
            return _tree(
                self._ask("get", "--lease", "--lease-holder", f"fm-{self.task.id}", "--no-fetch", timeout=timeout)
            )

    def recover(self, notes: Mapping[str, str]) -> Tree | None:
        ours = (slot for slot in self._under_our_name() if slot["lease_id"] not in notes["not_ours"].split())
        return next(map(_tree, ours), None)

    def holds(self, acquired: Acquisition) -> bool:
        lease = acquired.keys.get(_LEASE_KEY)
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
        lease = acquired.keys.get(_LEASE_KEY)
        with self.project.locked():
            self._run("return", "--force", *(["--if-lease-id", lease] if lease else []), str(tree))
