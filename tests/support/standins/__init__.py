"""Stand-ins for the programs that CI cannot install, and the means to run the same tests on the real ones."""

import os
import shlex
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from .cmux import Cmux
from .herdr import Herdr
from .orca import Orca
from .zellij import Zellij

TERMINALS = {"zellij": Zellij, "herdr": Herdr, "cmux": Cmux, "orca": Orca}
# A test cannot start a desktop app privately, and must never drive the one that a person works in.
_SPARE_INSTANCE = {
    "cmux": ("BOSUN_TEST_CMUX_SOCKET", "CMUX_SOCKET_PATH"),
    "orca": ("BOSUN_TEST_ORCA_DATA", "ORCA_USER_DATA_PATH"),
}


def _real(name):
    if name in _SPARE_INSTANCE and _SPARE_INSTANCE[name][0] not in os.environ:
        return None
    return shutil.which(TERMINALS[name].program if name in TERMINALS else name)


def variants(*names):
    """Test parameters: each stand-in, and `real-<name>` for each program that this machine has."""
    return [*names, *(f"real-{name}" for name in names if _real(name))]


@contextmanager
def installed(world, variant):
    """Put a program on the world's PATH. Gives the stand-in, if it is one for a terminal."""
    name = variant.removeprefix("real-")
    if variant != name:
        (world.bin / os.path.basename(_real(name))).symlink_to(_real(name))
        if name in _SPARE_INSTANCE:
            ours, theirs = _SPARE_INSTANCE[name]
            world.env[theirs] = os.environ[ours]
        yield None
    elif name == "treehouse":
        script = str(Path(__file__).with_name("treehouse.py"))
        world.program(name, f'exec {shlex.join([sys.executable, "-IS", script])} "$@"')
        yield None
    else:
        standin = TERMINALS[name](world.bin, world.env)
        try:
            yield standin
        finally:
            standin.stop()
