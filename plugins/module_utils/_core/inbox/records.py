"""Inbox records: numbered files, each written once and acknowledged by a move to `handled/`."""

from __future__ import annotations

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import UsageError
from ..home.layout import digest
from ..host import files
from ..text import utc

_SEPARATOR = b"--\n"
_NAME = re.compile(r"^([0-9]+)\.msg$", re.MULTILINE)


def number(name: str) -> int:
    return int(name.partition(".")[0])


def valid_body(body: bytes) -> bytes:
    if len(body) > files.LARGEST_INPUT:
        raise UsageError("message-too-large", "The message is over 16 MiB.", "Put it in a file and send the path.")
    if not body or body.isspace():
        raise UsageError("empty-message", "The message is empty.", "Give the text to send.")
    return body


def valid_message_id(message_id: object) -> str:
    if not isinstance(message_id, str):
        raise UsageError("invalid-message-id", f"The message id was read as {message_id!r}.", "Put it in quotes.")
    if not (message_id.strip() and message_id.isprintable() and len(message_id) <= 200):
        raise UsageError("invalid-message-id", "The message id is not valid.", "Use one line of 1 to 200 characters.")
    return message_id


class Receipt(NamedTuple):
    """What is remembered of a message id, even after its record has been deleted from `handled/`."""

    name: str
    sha256: str
    ledger_lines: int
    """How long the status ledger was, so that a replay can tell which decisions this steer answered."""

    def matches(self, body: bytes) -> bool:
        return self.sha256 == hashlib.sha256(body).hexdigest()


class Inbox:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.handled = path / "handled"
        self.lock = path / ".seq.lock"
        self._receipts = path / ".receipts"
        self._last_number = self._receipts / "last"

    def create(self) -> None:
        for directory in (self.path, self.handled):
            directory.mkdir(mode=0o700, exist_ok=True)

    def waiting(self) -> list[str]:
        """The names of the unhandled records, oldest first."""
        return sorted(filter(_NAME.fullmatch, files.names(self.path)), key=number)

    def headers(self, name: str) -> list[bytes]:
        with open(self.path / name, "rb") as file:
            return [line.rstrip(b"\n") for line in iter(lambda: file.readline() or _SEPARATOR, _SEPARATOR)]

    def body(self, name: str) -> bytes:
        return (b"\n" + (self.path / name).read_bytes()).partition(b"\n" + _SEPARATOR)[2]

    def acknowledge(self, name: str) -> None:
        self.handled.mkdir(mode=0o700, exist_ok=True)
        os.rename(self.path / name, self.handled / name)

    def next_name(self) -> str:
        # The inbox is listed before handled/, so a record that moves in between is seen at least once.
        listed = "\n".join([*files.names(self.path), *files.names(self.handled), files.read(self._last_number) or ""])
        return f"{max(map(int, _NAME.findall(listed)), default=0) + 1:03d}.msg"

    def _places(self, message_id: str) -> tuple[Path, Path]:
        receipt = self._receipts / digest(message_id)[:40]
        return receipt, receipt.with_suffix(".staged")

    def receipt(self, message_id: str) -> Receipt | None:
        """Proof that this id was delivered.

        The receipt is written while the record is still staged, and one rename both delivers the record and makes
        the receipt count. So a crash at any point neither loses a steer nor lets a retry double it.
        """
        path, staged = self._places(message_id)
        values = files.read_json(path)
        if values is None or staged.exists():
            return None
        with files.damaged_if_malformed(path):
            return Receipt(**values)

    def deliver(self, name: str, message_id: str, body: bytes, ledger_lines: int) -> None:
        """Write a record. The caller holds the lock, and got the name under it."""
        self._receipts.mkdir(mode=0o700, exist_ok=True)
        receipt, staged = self._places(message_id)
        head = f"schema=fm-task-inbox.v1\nat={utc()}\nmessage_id={message_id}\n"
        try:
            files.write_synced(staged, head.encode(), _SEPARATOR, body)
            files.write(self._last_number, f"{name}\n")
            files.write_json(receipt, Receipt(name, hashlib.sha256(body).hexdigest(), ledger_lines)._asdict())
            os.rename(staged, self.path / name)
        except OSError:
            with suppress(OSError):
                receipt.unlink(missing_ok=True)
                staged.unlink()
            raise
        # The record is delivered now, so nothing may turn this into a failure.
        with suppress(OSError):
            files.sync(self.path)
            files.sync(self._receipts)
