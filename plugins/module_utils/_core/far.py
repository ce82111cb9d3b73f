"""The far end of a call over ssh: from the action plugin, or from a parent to its remote secondmate."""

from __future__ import annotations

import signal
import sys

from . import api, wire


def main() -> None:
    # What was begun is finished, even if the link drops. A handler, unlike ignoring the signal, is not inherited.
    signal.signal(signal.SIGHUP, lambda *_: None)
    sys.stdout.write(wire.reply(api.call(*wire.read_request(sys.stdin.read()))))
