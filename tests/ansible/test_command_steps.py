"""With --host the command's steps go through the modules, which refuse an option that they do not know."""

import os
import sys
from importlib import import_module
from unittest import mock

import pytest
from ansible_collections.bosun.crew.plugins.module_utils._core import cli

COMMANDS = [
    "spawn t1",
    "relaunch t1",
    "send t1 /compact",
    "send session:window hello",
    "ring",
    "dnd t1 on",
    "watch --once",
    "wakes --clear",
    "status t1",
    "peek t1",
    "attach t1",
    "teardown t1",
    "restore t1",
    "purge",
    "secondmate mate --path /mate",
    "doctor",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_of_a_verb_is_one_of_its_modules(tmp_path, command):
    steps = []

    def remote(given, *_):
        steps.extend(given)
        return {"far": {"changed": False, "failed": True, "reason": "noted", "msg": "Noted.", "exit_status": 1}}

    argv = ["bosun", *command.split(), "--host", "far", "--home", str(tmp_path), "--json"]
    environment = mock.patch.dict(os.environ, {"HOME": str(tmp_path)}, clear=True)
    with mock.patch.object(sys, "argv", argv), mock.patch("signal.signal"), environment, pytest.raises(SystemExit):
        cli.main(remote)

    assert steps
    for name, options in steps:
        accepted = import_module(f"ansible_collections.bosun.crew.plugins.modules.{name}").INTERFACE.options
        assert {"src" if option == "content" else option for option in options} <= set(accepted)
