"""A short-lived connection to the app server: JSON-RPC in WebSocket frames on a unix socket.

It never subscribes to a thread, so it is never asked for an approval, and keeps no thread loaded.
"""

from __future__ import annotations

import json
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any

from ...errors import CrewError

Json = dict[str, Any]

_SECONDS_TO_ANSWER = 20


class Rejected(CrewError):
    """The server answered, and said no."""

    def __init__(self, method: str, message: str) -> None:
        super().__init__("rejected", f"Codex refused {method}: {message}.", "")
        self.message = message


@contextmanager
def _reaching() -> Iterator[None]:
    import websocket

    try:
        yield
    except (OSError, websocket.WebSocketException) as error:
        found = f"Codex's app server could not be reached: {error}."
        raise CrewError("server-unreachable", found, "Relaunch the task if this lasts.") from None


class Client:
    def __init__(self, path: str, cleanup: ExitStack) -> None:
        import websocket

        stream = cleanup.enter_context(socket.socket(socket.AF_UNIX))
        stream.settimeout(_SECONDS_TO_ANSWER)
        with _reaching():
            stream.connect(path)
            self._frames = websocket.create_connection(
                "ws://localhost/", _SECONDS_TO_ANSWER, socket=stream, suppress_origin=True, skip_utf8_validation=True
            )
        cleanup.callback(self._frames.close, timeout=0)
        self._numbers = count(1)
        self.call("initialize", clientInfo={"name": "bosun", "version": "1"})

    def call(self, method: str, **params: object) -> Json:
        number = next(self._numbers)
        message: Json = {}
        with _reaching():
            self._frames.send(json.dumps({"id": number, "method": method, "params": params}))
            # Notifications come in between. A closing frame reads as empty, and the read after it fails.
            while message.get("id") != number or "method" in message:
                message = json.loads(self._frames.recv() or "{}")
        if "error" in message:
            raise Rejected(method, message["error"]["message"])
        return dict(message["result"])


@contextmanager
def connected(path: str) -> Iterator[Client]:
    """Within this, an answer of another shape than we know is a `CrewError`."""
    try:
        with ExitStack() as cleanup:
            yield Client(path, cleanup)
    except (LookupError, TypeError, ValueError) as error:
        found = f"Codex's app server gave an answer that is not understood ({error!r})."
        raise CrewError("unknown-reply", found, "Use the version of Codex that docs/agents.md names.") from None
