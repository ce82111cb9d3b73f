import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")

from support.programs import need  # noqa: E402
from support.world import World  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def world():
    need("tmux", "apt install tmux")
    made = World()
    yield made
    made.close()
