"""A call of the core on another host, as text for standard input, and its result as text on standard output."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

_REPLY = "bosun-reply:"


def request(operation: str, options: Mapping[str, Any], check: bool) -> str:
    # Latin-1 has a character for each byte.
    content = {"content": options["content"].decode("latin-1")} if "content" in options else {}
    return json.dumps([operation, {**options, **content}, check])


def read_request(text: str) -> tuple[str, dict[str, Any], bool]:
    operation, options, check = json.loads(text)
    if "content" in options:
        options["content"] = options["content"].encode("latin-1")
    return operation, options, check


def reply(result: Mapping[str, Any]) -> str:
    return f"{_REPLY}{json.dumps(result)}\n"


def read_reply(output: str) -> dict[str, Any] | None:
    """None if it did not arrive whole. A login script may have printed something around it."""
    line, newline, _ = output.partition(_REPLY)[2].partition("\n")
    return dict(json.loads(line)) if newline else None
