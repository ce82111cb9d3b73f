"""A scripted model on loopback that speaks the APIs of Codex, Claude Code, opencode and pi.

It obeys the doorbell with the plain commands that a real model would use, and runs each `run: COMMAND` line of a
prompt or a steer through the agent's own shell tool. The programs make side requests and send others again, so it
keeps no place in a script: it works out the next step from the conversation in each request.
"""

from __future__ import annotations

import json
import re
import shlex
import threading
import uuid
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

Json = dict[str, Any]
Script = Generator[str, str, None]
"""Yields shell commands, and is sent the output of each."""

ANSWER = "Nothing more to do."
_DOORBELL = re.compile(r"Firstmate instruction waiting: list ('.*?')/\*\.msg")


class Said(NamedTuple):
    role: str
    """`user`, `tool` for a command's output, or `assistant` for the words that end a turn."""
    text: str


def _obey(text: str) -> Script:
    for command in re.findall(r"^run: (.+)$", text, re.MULTILINE):
        _ = yield command
    for quoted in _DOORBELL.findall(text):
        inbox = shlex.split(quoted)[0]
        listing = yield f"ls {shlex.quote(inbox)}"
        for name in sorted(re.findall(r"\b\d+\.msg\b", listing), key=lambda name: int(name[:-4])):
            record = shlex.quote(f"{inbox}/{name}")
            yield from _obey((yield f"cat {record}"))
            yield f"mv {record} {shlex.quote(f'{inbox}/handled/')}"


def _next_command(conversation: list[Said]) -> str | None:
    """Replay the turn so far: each prompt in order, each to its end."""
    start = max((index + 1 for index, said in enumerate(conversation) if said.role == "assistant"), default=0)
    turn = conversation[start:]
    outputs = (said.text for said in turn if said.role == "tool")
    for script in (_obey(said.text) for said in turn if said.role == "user"):
        with suppress(StopIteration):
            command = next(script)
            while (output := next(outputs, None)) is not None:
                command = script.send(output)
            return command
    return None


def _text(content: str | list[Json] | None) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or ())


class _Responses:
    """Codex."""

    tool = "exec_command"

    @staticmethod
    def conversation(request: Json) -> Iterator[Said]:
        for item in request["input"]:
            if item.get("type") == "function_call_output":
                yield Said("tool", _text(item["output"]))
            elif "role" in item:
                yield Said(item["role"], _text(item["content"]))

    @classmethod
    def events(cls, command: str | None, identity: str) -> Iterator[Json]:
        item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
        if command:
            # Codex asks only when the model asks to leave the sandbox. The others ask for any `touch`.
            leave = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
            options = {"login": False, "yield_time_ms": 30000, **(leave if command.startswith("touch ") else {})}
            arguments = json.dumps({"cmd": command, **options})
            item = {"type": "function_call", "call_id": identity, "name": cls.tool, "arguments": arguments}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": identity}}


class _Messages:
    """Claude Code."""

    tool = "Bash"

    @staticmethod
    def conversation(request: Json) -> Iterator[Said]:
        for message in request["messages"]:
            content = message["content"]
            for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
                if block["type"] == "text":
                    yield Said("user" if message["role"] == "system" else message["role"], block["text"])
                elif block["type"] == "tool_result":
                    output = _text(block.get("content"))
                    yield Said("tool", output)
                    # What is typed while a tool runs can arrive inside that tool's result.
                    yield from (Said("user", doorbell[0]) for doorbell in _DOORBELL.finditer(output))

    @classmethod
    def events(cls, command: str | None, identity: str) -> Iterator[Json]:
        block: Json = {"type": "text", "text": ""}
        delta, stop = {"type": "text_delta", "text": ANSWER}, "end_turn"
        if command:
            block = {"type": "tool_use", "id": f"toolu_{identity}", "name": cls.tool, "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}, "tool_use"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": identity, "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
        yield {"type": "message_start", "message": message}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
        yield {"type": "message_stop"}


class _Completions:
    """opencode and pi."""

    tool = "bash"

    @staticmethod
    def conversation(request: Json) -> Iterator[Said]:
        return (Said(m["role"], _text(m.get("content"))) for m in request["messages"] if not m.get("tool_calls"))

    @classmethod
    def events(cls, command: str | None, identity: str) -> Iterator[Json]:
        delta: Json = {"role": "assistant", "content": ANSWER}
        if command:
            function = {"name": cls.tool, "arguments": json.dumps({"command": command, "description": "A step"})}
            call = {"index": 0, "id": identity, "type": "function", "function": function}
            delta = {"role": "assistant", "tool_calls": [call]}
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if command else "stop"}
        yield {"id": identity, "choices": [choice]}


_APIS = {"/v1/responses": _Responses, "/v1/messages": _Messages, "/v1/chat/completions": _Completions}


class _Handler(BaseHTTPRequestHandler):
    server: ModelServer

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        api = _APIS.get(self.path.partition("?")[0])
        if api is None:
            self.send_error(404)
            return
        self.server.requests.append(request)
        self.server.answering.wait()
        offered = {tool.get("function", tool).get("name") for tool in request.get("tools", ())}
        command = _next_command(list(api.conversation(request))) if api.tool in offered else None
        stream = ""
        for event in api.events(command, uuid.uuid4().hex):
            stream += f"event: {event['type']}\n" if "type" in event else ""
            stream += f"data: {json.dumps(event)}\n\n"
        if api is _Completions:
            stream += "data: [DONE]\n\n"
        # An agent that is steered or interrupted hangs up.
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            self.wfile.write(stream.encode())

    def log_message(self, *_: object) -> None:
        pass


class ModelServer(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Json] = []
        self.answering = threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @contextmanager
    def stalled(self) -> Iterator[None]:
        """Keep back every answer, so that a turn, a review or a compaction lasts as long as the block."""
        self.answering.clear()
        try:
            yield
        finally:
            self.answering.set()

    def heard(self, text: str) -> bool:
        return any(json.dumps(text)[1:-1] in json.dumps(request) for request in reversed(self.requests))
