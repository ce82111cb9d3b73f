"""The molecule scenarios, each in a private world."""

import pytest
from support.playbooks import REPOSITORY, ansible_environment


@pytest.mark.parametrize(
    ("scenario", "over_ssh"), [("local", False), ("project_command", False), ("ssh", True), ("secondmate", True)]
)
def test_scenario(world, request, scenario, over_ssh):
    far = {"REMOTE_WORLD": str(request.getfixturevalue("remote").root)} if over_ssh else {}
    environment = {**ansible_environment(world), **far, "NO_COLOR": "1"}
    done = world.run("molecule", "test", "--scenario-name", scenario, cwd=REPOSITORY, env=environment)
    assert "idempotence: Executed: Successful" in done.stderr and "verify: Executed: Successful" in done.stderr
