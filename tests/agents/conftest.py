import pytest
from agents.rig import Rig
from agents.setups import SETUPS
from support.model_server import ModelServer


@pytest.fixture(params=SETUPS)
def harness(request):
    return request.param


@pytest.fixture
def rig(world, harness):
    with ModelServer() as model:
        yield Rig(world, model, harness)
        # pytest shows this only for a test that failed.
        print(world.tmux("capture-pane", "-p", check=False))
