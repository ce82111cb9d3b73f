"""What the app server says of its threads. Nothing here changes them."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from .client import Client, Json, Rejected


class Thread(NamedTuple):
    id: str
    active: bool
    asking: bool
    """Whether it waits for an approval or an answer."""
    conversation: bool
    """False for subagents, and for the threads in which Codex makes up titles."""


def loaded(client: Client) -> list[Thread]:
    found = []
    for identity in client.call("thread/loaded/list")["data"]:
        with suppress(Rejected):  # It was unloaded since.
            thread = client.call("thread/read", threadId=identity)["thread"]
            status = thread["status"]
            conversation = not (thread["ephemeral"] or thread.get("parentThreadId") or status["type"] == "notLoaded")
            found.append(Thread(identity, status["type"] == "active", bool(status.get("activeFlags")), conversation))
    return found


def agents_own(threads: list[Thread]) -> Thread | None:
    """The server is the task's alone, so if the terminal holds one conversation open, that is the agent's."""
    conversations = [thread for thread in threads if thread.conversation]
    return conversations[0] if len(conversations) == 1 else None


def newest_turn(client: Client, thread: str) -> Json | None:
    try:
        turns = client.call("thread/turns/list", threadId=thread, limit=1, itemsView="notLoaded")["data"]
    except Rejected as refusal:
        if "not materialized" not in refusal.message:
            raise
        return None
    return dict(turns[0]) if turns else None


def has_receipt(client: Client, thread: str, message_id: str) -> bool:
    """Whether the message with this client id has reached the conversation."""
    cursor = None
    while True:
        page = client.call("thread/items/list", threadId=thread, sortDirection="desc", cursor=cursor)
        if any(entry["item"].get("clientId") == message_id for entry in page["data"]):
            return True
        if not (cursor := page.get("nextCursor")):
            return False
