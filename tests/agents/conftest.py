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
    # Codex keeps its socket and a lock outside the world.
    for socket in (link.resolve() for link in world.temp.glob("*/codex.sock") if link.is_symlink()):
        socket.unlink(missing_ok=True)
        socket.with_suffix(".lock").unlink(missing_ok=True)
