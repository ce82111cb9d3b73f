"""Programs that some tests need and a machine may lack."""

import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / ".tools" / "bin"


def need(name, install_command):
    """The program's path. Without it the test is skipped, or in CI, failed."""
    found = shutil.which(name, path=os.pathsep.join([str(TOOLS), os.environ["PATH"], "/usr/sbin"]))
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is missing; install it with: {install_command}")
    return found
