"""Writing a steer. Once its record is on disk the call succeeds, unless a decision could not be closed.

Options: message or content (bytes), message_id, resolve_keys.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..errors import CrewError, UsageError, as_crew_error
from ..home import gate, holds, ledger
from ..home import record as records
from ..home.record import Record
from ..host import files
from ..inbox import replies
from ..inbox.records import Inbox, valid_body, valid_message_id
from . import remote
from .plan import Call, Plan, Result

_LONGEST_ANSWER = 4096


def run(call: Call) -> Result:
    gate.refuse_validation_agents()
    return call.for_each(lambda plan: _Steer(plan).send(), call.entries())


def _body(plan: Plan) -> bytes:
    if "content" in plan.options and "message" not in plan.entry:
        return valid_body(plan.options["content"])
    message = plan.options.get("message", "")
    if not isinstance(message, str):
        raise UsageError("invalid-message", "The message is not text.", "Put it in quotes, or in a file.")
    return valid_body(message.encode(errors="surrogateescape"))


@contextmanager
def expecting_reply(plan: Plan, record: Record, text: bytes, message_id: str) -> Iterator[None]:
    """Track the reply to what is delivered inside this block, if it goes to a secondmate of this home."""
    if not records.is_secondmate(record) or plan.home.parent_route:
        yield
        return
    pending = replies.Pending(plan.home, replies.correlation(plan.task, text, message_id))
    plan.facts["corr"] = pending.corr
    opened = plan.quietly(pending.open, plan.task, text)
    try:
        yield
    except (CrewError, OSError) as error:
        # After a dropped link the steer may have arrived all the same.
        if opened and as_crew_error(error).reason != remote.UNREACHABLE:
            with suppress(OSError):
                pending.discard()
        raise
    if plan.quietly(pending.confirm) is False:
        plan.warnings.append("reply-tracking-degraded (steer delivered, do not resend)")


class _Steer:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.task = plan.task
        self.text = _body(plan)
        self.id = valid_message_id(plan.options.get("message_id", ""))
        self.keys: list[str] = list(dict.fromkeys(plan.options.get("resolve_keys", ())))
        self.record = records.require(self.task)
        self.inbox = Inbox(self.task.inbox)
        self.body = self.text
        if records.is_secondmate(self.record) and not plan.home.parent_route:
            self.body = replies.marked(self.text, replies.correlation(self.task, self.text, self.id))
        plan.facts["message_id"] = self.id

    def send(self) -> None:
        deliver = self._deliver_remotely if records.is_remote(self.record) else self._deliver_here
        ledger_lines = deliver()
        for key in self.keys:
            self._close(key, ledger_lines)

    def _deliver_here(self) -> int:
        """Returns the length that the ledger had when the steer was first delivered."""
        plan = self.plan
        with plan.locked(self.task.meta_lock):
            if records.require(self.task)["window"] != self.record["window"]:
                raise CrewError("endpoint-changed", f"{plan.id} has just moved to another terminal.", "Send it again.")
            receipt = self.inbox.receipt(self.id)
            if receipt:
                with suppress(CrewError, OSError):
                    plan.sweep(self.inbox.lock)
            if receipt and not receipt.matches(self.body):
                found = f"The message id {self.id} was used for another text, in {receipt.name}."
                raise CrewError("message-id-conflict", found, "Give this one a new id.")
            ledger_lines: int = (
                receipt.ledger_lines if receipt else plan.options.get("ledger_lines", self._check_keys())
            )
            with expecting_reply(plan, self.record, self.text, self.id):
                name = receipt.name if receipt else self._write(ledger_lines)
        plan.facts.update(
            record=name,
            path=str(self.inbox.path / name),
            delivered=True,
            replayed=bool(receipt),
            ledger_lines=ledger_lines,
        )
        plan.summary = f"{'already had' if receipt else 'sent'} {name}"
        return ledger_lines

    def _write(self, ledger_lines: int) -> str:
        self.plan.quietly(self.inbox.create)
        with self.plan.locked(self.inbox.lock):
            name = self.inbox.next_name()
            action = f"write {name} ({len(self.body)} bytes)"
            self.plan.do(action, self.inbox.deliver, name, self.id, self.body, ledger_lines)
        return name

    def _deliver_remotely(self) -> int:
        plan, options = self.plan, {"content": self.body, "message_id": self.id}
        # A replay finds its keys closed, and only the other side knows whether this is one.
        replayed = self.keys and remote.ask(plan.task, self.record, "inbox_enqueue", options, check=True)["replayed"]
        if self.keys:
            from . import supervise

            supervise.relay(plan)  # The question may not have been mirrored yet.
        ledger_lines = 0 if replayed else self._check_keys()
        with expecting_reply(plan, self.record, self.text, self.id):
            remote.forward(plan, self.record, "inbox_enqueue", {**options, "ledger_lines": ledger_lines})
        return int(plan.facts["ledger_lines"])

    def _check_keys(self) -> int:
        entries = ledger.read(self.task.status)
        still_open = ledger.open_decisions(entries)
        for key in self.keys:
            if key not in still_open and not holds.find_open(self.task, key):
                found = f"{self.plan.id} has no open decision {key} (open: {', '.join(still_open) or 'none'})."
                raise CrewError("unknown-decision", found, "Nothing was sent. Correct the key, or leave it out.")
        return len(entries)

    def _close(self, key: str, ledger_lines: int) -> None:
        """Close a key if it was open when the steer was delivered, and has not been closed since."""
        answer = self.text[:_LONGEST_ANSWER].decode(errors="replace")
        status = self.task.status
        by_hand = f"echo {shlex.quote(ledger.resolution(key, 'by steer'))} >> {shlex.quote(str(status))}"
        try:
            with self.plan.locked(self.task.meta_lock):
                entries = ledger.read(status)
                if key in ledger.open_decisions(entries[:ledger_lines]):
                    if not ledger.closed_among(entries[ledger_lines:], key):
                        self.plan.do(f"resolve {key}", files.append_line, status, ledger.resolution(key, answer))
                    return
            if hold := holds.find_open(self.task, key):
                by_hand = holds.command_by_hand(self.task, hold)
                self.plan.do(f"answer the hold {hold}", holds.answer, self.task, hold, answer)
            elif key in ledger.open_decisions(entries):
                self.plan.warnings.append(f"{key} was asked after this steer was first sent, and stays open")
        except (CrewError, OSError) as error:
            found = f"The steer was delivered, but {key} could not be closed: {as_crew_error(error).found}"
            raise CrewError("decision-not-closed", found, f"So do not resend; close it with: {by_hand}") from None
