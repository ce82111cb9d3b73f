"""What the stand-ins for terminal programs share: real pseudo-terminals, and an executable that reaches them.

A stand-in's state lives in the test's process, as a real program's does in its server.
"""

import fcntl
import json
import marshal
import os
import re
import select
import socketserver
import struct
import subprocess
import sys
import termios
import threading
import traceback
from contextlib import suppress
from pathlib import Path

ROWS = 50
SHELL = ("/bin/sh", "-i")

_CLIENT = """#!{python} -IS
import _socket, marshal, os, sys
server = _socket.socket(_socket.AF_UNIX)
server.connect({socket!r})
server.sendall(b"".join(os.fsencode(word) + b"\\0" for word in sys.argv[1:]))
server.shutdown(_socket.SHUT_WR)
status, out, err = marshal.loads(b"".join(iter(lambda: server.recv(65536), b"")))
sys.stdout.buffer.write(out)
sys.stderr.buffer.write(err)
sys.exit(status)
"""
_IN_TERMINAL = """
import _signal, os, sys
os.login_tty(os.dup(0))
for number in (_signal.SIGHUP, _signal.SIGINT, _signal.SIGPIPE):
    _signal.signal(number, _signal.SIG_DFL)
os.execv(sys.argv[1], sys.argv[1:])
"""


class Terminal:
    """A command in a pseudo-terminal. The screen is its output in lines; cursor movements are dropped."""

    def __init__(self, argv, cwd, env, **facts):
        self.__dict__.update(facts)
        self._output = b""
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", ROWS, 160, 0, 0))
        os.set_blocking(self._master, False)
        self.process = subprocess.Popen(
            [sys.executable, "-IS", "-c", _IN_TERMINAL, *argv], cwd=cwd, env={**env, "TERM": "xterm"}, stdin=slave
        )
        self._slave = slave
        self._closing = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        while not self._closing:
            if select.select([self._master], [], [], 0.02)[0]:
                with suppress(OSError):
                    self._output += os.read(self._master, 65536)

    @property
    def running(self):
        return self.process.poll() is None

    def type(self, text):
        os.write(self._master, os.fsencode(text))

    def paste(self, text):
        bracketed = self._output.rfind(b"\x1b[?2004h") > self._output.rfind(b"\x1b[?2004l")
        self.type(f"\x1b[200~{text}\x1b[201~" if bracketed else text)

    def lines(self, last=ROWS):
        text = re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]|\r", "", self._output.decode(errors="replace"))
        return text.split("\n")[-last:]

    def close(self):
        self._closing = True
        self._reader.join()
        os.close(self._master)
        os.close(self._slave)
        self.process.kill()
        self.process.wait()


class Exit(Exception):
    def __init__(self, status, out="", err=""):
        self.reply = status, out, err


def options(words, *flags):
    """Split `--name value`, `--name=value` and the given flags from the other words."""
    named, others, words = {}, [], iter(words)
    for word in words:
        name, equals, value = word.removeprefix("--").partition("=")
        if word == "--":
            others += words
        elif not word.startswith("--"):
            others.append(word)
        else:
            named[name.replace("-", "_")] = True if name in flags else value if equals else next(words)
    return named, others


class TerminalProgram:
    """A subclass answers a command line in `answer`, with text, with JSON, or by raising `Exit`."""

    program = ""
    holds_exited = False
    """Whether a terminal stays listed after its command has ended."""

    def __init__(self, directory: Path, env):
        self.env = env
        self.terminals = []
        self.outdated = False
        self.overrides = {}
        """Words of a command line, and the exit status, output and errors to give for it instead."""
        self.restart()
        self.executable = directory / self.program
        address = str(directory / f".{self.program}")
        self.executable.write_text(_CLIENT.format(python=sys.executable, socket=address))
        self.executable.chmod(0o755)
        self._server = socketserver.UnixStreamServer(address, lambda client, *_: self._serve(client))
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def _serve(self, client):
        words = os.fsdecode(b"".join(iter(lambda: client.recv(65536), b""))).split("\0")[:-1]
        status, out, err = self._reply(words)
        text = out if isinstance(out, str) else json.dumps(out) + "\n"
        client.sendall(marshal.dumps((status, os.fsencode(text), os.fsencode(err))))

    def _reply(self, words):
        for part, reply in self.overrides.items():
            if part in " ".join(words):
                return reply
        for terminal in list(self.terminals):
            if not (terminal.running or self.holds_exited):
                self.close(terminal)
        try:
            reply = self.answer(words)
            return 0, "" if reply is None else reply, ""
        except Exit as stop:
            return stop.reply
        except Exception:
            return 2, "", traceback.format_exc()

    def answer(self, words):
        raise NotImplementedError

    def open(self, argv, cwd, **facts):
        self.terminals.append(Terminal(argv, cwd, self.env, **facts))
        return self.terminals[-1]

    def having(self, **facts):
        return [each for each in self.terminals if all(getattr(each, name) == facts[name] for name in facts)]

    def close(self, *terminals):
        for terminal in terminals:
            self.terminals.remove(terminal)
            terminal.close()

    def restart(self):
        """Lose every terminal. A subclass also starts its numbering again."""
        self.close(*self.terminals)

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
        self.close(*self.terminals)
