"""The `bosun` command."""

from __future__ import annotations

import os
import sys

from ..errors import CrewError, as_crew_error
from . import arguments, output, verbs
from .session import Remote, Session

_INTERRUPTED = 130


def main(remote: Remote | None = None) -> None:
    """`remote` runs steps on other hosts; a copy that was shipped to a host has no Ansible to do that with."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    words = sys.argv[1:]
    try:
        given = arguments.parse(words)
        status: int = getattr(verbs, given.verb)(Session(given, remote))
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except (CrewError, OSError) as error:
        status = output.report({"": {"changed": False, **as_crew_error(error).as_result()}}, "--json" in words)
    except KeyboardInterrupt:
        status = _INTERRUPTED
    sys.exit(status)
