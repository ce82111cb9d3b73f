import os
import tempfile
from unittest import mock

import pytest

pytest.register_assert_rewrite("teardown.crew")

from teardown.crew import Crew  # noqa: E402


@pytest.fixture
def crew(world):
    """The core, called in this process with the world's environment in place of ours."""
    with mock.patch.dict(os.environ, world.env, clear=True), mock.patch.object(tempfile, "tempdir", str(world.temp)):
        yield Crew(world)
