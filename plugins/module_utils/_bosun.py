"""The `bosun` command as a script, which runs wherever this folder is: in a collection, or shipped to a host.

`--run MODULE` starts one of the core's own programs, without the cost of loading the command.
`--current` before it makes this copy the host's current one.
"""

from __future__ import annotations

import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    runtime, copy = import_module("_runtime"), Path(__file__).resolve().parent
    runtime.hold(copy)
    if sys.argv[1:2] == ["--current"]:
        runtime.make_current(copy)
        del sys.argv[1]
    program = "cli"
    if sys.argv[1:2] == ["--run"]:
        program = sys.argv[2]
        del sys.argv[1:3]
    import_module(f"_core.{program}").main()
