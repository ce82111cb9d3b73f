"""The far end of a call from a parent to its remote secondmate."""

from __future__ import annotations

import signal

from . import api
from .operations import remote


def main() -> None:
    # What was begun is finished, even if the link drops.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    remote.write_reply(api.call(*remote.read_request()))
