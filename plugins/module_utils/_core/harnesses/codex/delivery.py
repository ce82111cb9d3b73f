"""One ring through the app server: start a turn, steer the one that runs, or hold. There is no other way in."""

from __future__ import annotations

import json

from ...home.layout import Task, digest
from ...home.record import Record
from ...host import files
from ...inbox.doorbell import HELD, RUNG, Notice, Ring
from .. import notes
from ..base import BUSY
from . import threads
from .client import Client, Json, Rejected
from .threads import Thread

_ASKING = Ring(HELD, "approval", "Codex waits for a person's approval or answer")
_REVIEW = Ring(HELD, "review", "Codex is running a review")
_COMPACTION = Ring(HELD, "compaction", "Codex is compacting its conversation")
_NO_THREAD = Ring(HELD, "thread-uncertain", "Codex has no conversation open; it may show a dialog")
_SEVERAL_THREADS = Ring(HELD, "thread-uncertain", "Codex has several conversations open; a relaunch leaves one")
_NO_TURN = Ring(HELD, "turn-uncertain", "Codex is between two turns")
_UNCONFIRMED = Ring(HELD, "unconfirmed", "an earlier ring was cut short, and Codex may still have it pending")


def note_thread(task: Task, record: Record, thread: str, **more: str) -> None:
    """A relaunch resumes the thread that is noted here."""
    files.write(notes.place(task), json.dumps({"launch": record.get("spawn_gen"), "thread": thread, **more}))


def _why_refused(refusal: Rejected, turn: Json | None) -> Ring:
    said = refusal.message.lower()
    # A review is listed as a turn under another root, whose id is the one that the server expects.
    under_root = turn and turn.get("rootTurnId") not in (None, turn["id"]) and turn["rootTurnId"] in said
    if "review" in said or under_root:
        return _REVIEW
    return _COMPACTION if "compact" in said else Ring(HELD, refusal.reason, refusal.found)


class Delivery:
    def __init__(self, client: Client, task: Task, record: Record, notice: Notice) -> None:
        self._client, self._task, self._record, self._notice = client, task, record, notice

    def foresee(self) -> Ring:
        plan = self._plan()
        if isinstance(plan, Ring):
            return plan
        thread, turn = plan
        if thread.active and turn:
            # Only a refusal tells a compaction from a turn. An empty steer is always refused, for its emptiness last.
            try:
                self._client.call("turn/steer", threadId=thread.id, expectedTurnId=turn["id"], input=[])
            except Rejected as refusal:
                if "input must not be empty" not in refusal.message:
                    return _why_refused(refusal, turn)
        return Ring(RUNG)

    def ring(self) -> Ring:
        plan = self._plan()
        if isinstance(plan, Ring):
            return plan
        thread, turn = plan
        method, turn_id = "turn/steer" if thread.active else "turn/start", turn and turn["id"]
        message_id = f"bosun-{digest(self._record['spawn_gen'], thread.id, method, turn_id, self._notice.newest)[:32]}"
        # The server does not deduplicate, so whoever comes after a crash must know what to look for.
        note_thread(self._task, self._record, thread.id, step=self._notice.step, message_id=message_id)
        try:
            self._client.call(
                method,
                threadId=thread.id,
                clientUserMessageId=message_id,
                input=[{"type": "text", "text": self._notice.line}],
                **({"expectedTurnId": turn_id} if thread.active else {}),
            )
        except Rejected as refusal:
            note_thread(self._task, self._record, thread.id)
            return _why_refused(refusal, turn)
        return Ring(RUNG)

    def _plan(self) -> Ring | tuple[Thread, Json | None]:
        """The outcome, if no call is needed to know it; otherwise the thread and its newest turn."""
        loaded = threads.loaded(self._client)
        thread = threads.agents_own(loaded)
        if any(each.asking for each in loaded):
            return _ASKING
        if thread is None:
            return _SEVERAL_THREADS if any(each.conversation for each in loaded) else _NO_THREAD
        turn = threads.newest_turn(self._client, thread.id)
        note = notes.of_launch(self._task, self._record)
        if turn and self._notice.step and (note.get("step"), note.get("thread")) == (self._notice.step, thread.id):
            if threads.has_receipt(self._client, thread.id, str(note.get("message_id"))):
                return Ring(RUNG)
            if thread.active:  # A steer gets its receipt only when the running command returns.
                return _UNCONFIRMED
        if thread.active != bool(turn and turn["status"] == "inProgress"):
            return _NO_TURN
        return BUSY if thread.active and self._notice.repeat else (thread, turn)
