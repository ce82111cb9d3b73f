import pytest
from support.standins import TERMINALS, installed, variants

_TOO_OLD = "program-too-old"


def _chosen(world, variant):
    world.env["FM_BACKEND"] = variant.removeprefix("real-")
    if variant == "tmux":
        yield None
    else:
        with installed(world, variant) as standin:
            yield standin


@pytest.fixture(params=["tmux", *variants(*TERMINALS)])
def backend(request, world):
    """The name of each backend in turn, which is the world's choice."""
    for _ in _chosen(world, request.param):
        if request.param.startswith("real-") and world.spawn("t1", "--check", status=None).get("reason") == _TOO_OLD:
            pytest.skip(f"{world.env['FM_BACKEND']} is too old")
        yield world.env["FM_BACKEND"]


@pytest.fixture(params=list(TERMINALS))
def standin(request, world):
    """Each stand-in in turn, for what cannot be done to a real program on demand."""
    yield from _chosen(world, request.param)
