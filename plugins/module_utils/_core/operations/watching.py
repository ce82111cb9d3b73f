"""The watcher: the supervising pass, over and over, until the home has no tasks."""

from __future__ import annotations

import json
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..errors import CrewError
from ..home import record as records
from ..host import files, programs
from ..inbox import replies
from ..inbox.doorbell import HELD
from ..inbox.ladder import Ladder, Pace
from ..inbox.records import Inbox
from . import ring, supervise, watcher
from .plan import Call, Options, Plan, Result

_SECONDS_BETWEEN_PASSES = 1
_SECONDS_FOR_THE_SENDER_TO_RING = 3
_SECONDS_AFTER_A_HOLD = 2
_SECONDS_AFTER_A_FAILURE = 30
_SECONDS_BETWEEN_RELAYS = 30
_SECONDS_BETWEEN_RELAYS_FOR_A_REPLY = 3


class Watcher:
    def __init__(self, options: Options, claim: int, report: Callable[[Result], None] = lambda row: None) -> None:
        self.call = Call(options, check=False)
        self.home = self.call.home
        self.pace = Pace.chosen(self.call.options)
        self._claim = claim
        self._report = report
        self._inboxes: dict[str, Inbox] = {}
        self._settled: set[str] = set()
        """The tasks whose ladder has been reset since their inbox was last seen empty."""
        self._not_before: dict[str, float] = {}
        self._script = Path(programs.bosun_command()[-1])
        self._runtime = files.real(self._script)

    def run(self, follow_runtime: bool = False) -> None:
        self._sign()
        threading.Thread(target=self._relay_for_ever, daemon=True).start()
        while task_ids := self._tasks():
            for task_id in task_ids:
                with suppress(CrewError, OSError):
                    self._visit(task_id)
            time.sleep(_SECONDS_BETWEEN_PASSES)
            if follow_runtime and files.real(self._script) != self._runtime and self._script.exists():
                os.set_inheritable(self._claim, True)
                argv = watcher.command(self.home, self.pace, self._claim)
                os.execv(argv[0], argv)

    def _sign(self) -> None:
        os.set_inheritable(self._claim, False)
        with suppress(OSError):
            os.ftruncate(self._claim, 0)
            os.pwrite(self._claim, b"%d\n" % os.getpid(), 0)

    def _tasks(self) -> list[str]:
        """Nothing once it is time to leave."""
        try:
            # A home that was deleted and made again has a watcher of its own.
            if not os.path.samestat(os.fstat(self._claim), self.home.watcher_claim.stat()):
                return []
            if task_ids := self.home.launched_ids():
                return task_ids
            os.close(self._claim)
            # A spawn may have found the claim taken just before it was given up.
            claim = watcher.claim(self.home) if self.home.launched_ids() else None
        except OSError:
            return []
        if claim is None:
            return []
        self._claim = claim
        self._sign()
        return self._tasks()

    def _visit(self, task_id: str) -> None:
        if task_id not in self._inboxes:
            self._inboxes[task_id] = Inbox(self.home.task(task_id).inbox)
        inbox = self._inboxes[task_id]
        if not inbox.waiting():
            if task_id not in self._settled:
                self._settled.add(task_id)
                Ladder(inbox).reset()
            return
        self._settled.discard(task_id)
        if time.monotonic() < self._not_before.get(task_id, 0) or self._sender_will_ring(inbox):
            return
        row = self._carry_out(ring.attend, task_id)
        if row["failed"] or row.get("bookkeeping_failed"):
            self._not_before[task_id] = time.monotonic() + _SECONDS_AFTER_A_FAILURE
        elif row["outcome"] == HELD:
            self._not_before[task_id] = time.monotonic() + _SECONDS_AFTER_A_HOLD

    def _sender_will_ring(self, inbox: Inbox) -> bool:
        position = Ladder(inbox).position(self.pace)
        if position is None or position.announced:
            return False
        return abs(time.time() - (inbox.path / position.newest).stat().st_mtime) < _SECONDS_FOR_THE_SENDER_TO_RING

    def _carry_out(self, handle: Callable[[Plan], None], task_id: str) -> Result:
        row = Plan(self.call, {"id": task_id}, {}).carry_out(handle)
        if row["failed"] or row.get("escalated") or row.get("relayed"):
            self._report(row)
        return row

    def _relay_for_ever(self) -> None:
        """In a thread of its own, since a host that does not answer must not hold up the doorbells."""
        last = float("-inf")
        while True:
            with suppress(CrewError, OSError):
                if time.monotonic() - last >= _SECONDS_BETWEEN_RELAYS or replies.any_recent(self.home):
                    last = time.monotonic()
                    for task_id in self.home.launched_ids():
                        with suppress(CrewError, OSError):
                            if records.is_secondmate(records.require(self.home.task(task_id))):
                                self._carry_out(supervise.relay, task_id)
            time.sleep(_SECONDS_BETWEEN_RELAYS_FOR_A_REPLY)


def main() -> None:
    Watcher(json.loads(sys.argv[2]), int(sys.argv[1])).run(follow_runtime=True)
