"""Pending replies: each text to a secondmate is marked, and `state/pending-replies/<corr>` waits for its answer."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ..home import record as records
from ..home.layout import Home, Task, digest
from ..host import files
from ..text import one_line
from .ladder import LONGEST_HOLD

_MARKER = "[fm-from-firstmate]\u2063".encode()
_MARKED = re.compile(re.escape(_MARKER) + rb"(?:corr=([0-9a-f]{16}) ?)?")
_ZERO = ("turn_seen_busy", "recovery_turn_seen_busy", "wrong_home_hits")
_EMPTY = [
    "delivered_epoch",
    "resolved_epoch",
    "resolved_via",
    "escalated_epoch",
    "request_turn_completed_epoch",
    "parent_status_scan_signature",
    "recovery_attempted_epoch",
    "recovery_sender_pid",
    "recovery_sender_identity",
    "recovery_sent_epoch",
    "recovery_delivery_outcome",
    "recovery_turn_completed_epoch",
    "wrong_home_sightings",
    "wrong_home_scan_signature",
]


def correlation(task: Task, text: bytes, message_id: str) -> str:
    """Derived from the message id, so that a replay opens no second entry."""
    marker = _MARKED.match(text)
    return marker[1].decode() if marker and marker[1] else digest(task.home.root, task.id, message_id)[:16]


def _unmarked(text: bytes) -> bytes:
    marker = _MARKED.match(text)
    return text[marker.end() :] if marker else text


def marked(text: bytes, corr: str) -> bytes:
    return _MARKER + f"corr={corr} ".encode() + _unmarked(text)


def answered_in(lines: Iterable[str]) -> set[str]:
    replies = (line for line in lines if "pending-reply-missed" not in line)
    return {corr for line in replies for corr in re.findall(r"corr=([0-9a-f]{16})", line)}


def since(fields: Mapping[str, str]) -> int:
    epoch = fields.get("delivered_epoch") or fields.get("created_epoch", "")
    return int(epoch) if epoch.isdecimal() else 0


class Pending:
    def __init__(self, home: Home, corr: str) -> None:
        self.corr = corr
        self.path = home.pending_replies / corr
        self._marker = home.pending_replies / f".delivery-confirmed-{corr}"

    def fields(self) -> dict[str, str]:
        return dict(records.pairs(files.read(self.path) or ""))

    def _update(self, **values: object) -> None:
        files.write(self.path, records.render({**self.fields(), **values}))

    def open(self, task: Task, text: bytes) -> bool:
        """False if it was open already."""
        if self.path.exists():
            return False
        now = int(time.time())
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        files.write(self._marker, f"attempted={now}\n")
        self._update(
            schema="fm-pending-reply.v1",
            corr_id=self.corr,
            task_id=task.id,
            parent_home=task.home.root,
            parent_status=task.status,
            request_summary=one_line(_unmarked(text)[:2000].decode(errors="replace"))[:120],
            created_epoch=now,
            phase="awaiting_report",
            grace_secs=120,
            **dict.fromkeys(_ZERO, 0),
            **dict.fromkeys(_EMPTY, ""),
        )
        return True

    def confirm(self) -> bool:
        """Note the delivery. False if neither the entry nor the recovery marker could be written."""
        now, noted = int(time.time()), False
        with suppress(OSError):
            if self.fields().get("delivered_epoch"):
                files.remove(self._marker)
                return True
        with suppress(OSError):
            files.write(self._marker, f"confirmed={now}\n")
            noted = True
        with suppress(OSError):
            self._update(delivered_epoch=now)
            noted = True
            files.remove(self._marker)
        return noted

    def repair(self) -> None:
        """Finish a `confirm` that got only as far as the marker."""
        if confirmed := dict(records.pairs(files.read(self._marker) or "")).get("confirmed"):
            self._update(delivered_epoch=self.fields().get("delivered_epoch") or confirmed)
            files.remove(self._marker)

    def resolve(self) -> None:
        now = int(time.time())
        delivered = self.fields().get("delivered_epoch") or now
        self._update(phase="resolved", delivered_epoch=delivered, resolved_epoch=now, resolved_via="status")
        files.remove(self._marker)

    def note_escalation(self) -> None:
        self._update(phase="escalated", escalated_epoch=int(time.time()))

    def discard(self) -> None:
        files.remove(self.path)
        files.remove(self._marker)


def _entries(home: Home) -> list[Pending]:
    return [Pending(home, name) for name in sorted(files.names(home.pending_replies)) if not name.startswith(".")]


def of_task(task: Task) -> list[tuple[Pending, dict[str, str]]]:
    entries = ((pending, pending.fields()) for pending in _entries(task.home))
    return [(pending, fields) for pending, fields in entries if fields.get("task_id") == task.id]


def unresolved(task: Task) -> list[tuple[Pending, dict[str, str]]]:
    return [(pending, fields) for pending, fields in of_task(task) if fields.get("phase") != "resolved"]


def any_recent(home: Home) -> bool:
    """Whether a reply is awaited and not yet overdue."""
    recent = (pending for pending in _entries(home) if time.time() - pending.path.stat().st_mtime < LONGEST_HOLD)
    return any(pending.fields().get("phase") == "awaiting_report" for pending in recent)
