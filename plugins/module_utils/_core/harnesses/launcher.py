"""The first program in an agent's terminal: it asks the spawn what to run, and becomes that.

The command and its environment arrive over a private socket, so they pass through no shell, file or process list.
If the spawn dies first, nothing is started. This runs as a script, and imports little so that it starts quickly.
"""

from __future__ import annotations

import marshal
import os
import signal
import socket
import sys

# These describe the terminal that the agent is in, so they come from there and not from the caller.
TERMINAL_VARIABLES = (
    "TERM",
    "COLORTERM",
    "TMUX",
    "TMUX_PANE",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "COLUMNS",
    "LINES",
)
_TERMINAL_PREFIXES = ("ZELLIJ", "HERDR_", "CMUX_", "ORCA_")


def main() -> None:
    with socket.socket(socket.AF_UNIX) as spawn:
        try:
            spawn.connect(sys.argv[1])
            spawn.sendall(b"%d\n" % os.getpid())
            with spawn.makefile("rb") as stream:
                directory, argv, given = marshal.loads(stream.read())
        except (OSError, EOFError, ValueError):
            return
        environment = {name: value for name, value in given.items() if name not in TERMINAL_VARIABLES}
        for name, value in os.environ.items():
            if name in TERMINAL_VARIABLES or name.startswith(_TERMINAL_PREFIXES):
                environment[name] = value
        # Python ignores these, and the agent would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        try:
            os.chdir(directory)
            # Success closes the socket, which is how the spawn learns of it.
            os.execve(argv[0], argv, {**environment, "PWD": directory})
        except (OSError, ValueError) as error:
            spawn.sendall(str(error).encode(errors="replace"))


if __name__ == "__main__":
    main()
