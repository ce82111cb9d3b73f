import re
import shlex

import pytest
from ansible_collections.bosun.crew.plugins.module_utils._core.cli import arguments
from support.world import BOSUN


@pytest.mark.parametrize("verb", arguments.VERBS)
def test_each_verb_has_an_example_that_parses(verb, capsys):
    with pytest.raises(SystemExit):
        arguments.parse([verb, "--help"])
    shown = capsys.readouterr().out
    example = re.search(r"example:\n.*?bosun ([^&)\n]*)", shown)[1]
    assert arguments.parse(shlex.split(example)).verb == verb
    assert "--home" in shown and "--json" in shown


def test_help_lists_the_verbs_and_the_choices(world):
    assert all(verb in world.run(BOSUN).stdout for verb in ("spawn", "secondmate"))
    assert re.search(
        r"claude,codex.*tmux,zellij|tmux,zellij.*claude,codex", world.run(BOSUN, "spawn", "-h").stdout, re.S
    )


@pytest.mark.parametrize(
    "words", [["status", "--hom", "x"], ["teardown", "t1", "--froce"], ["sned"], ["send", "t1"], ["dnd", "t1", "maybe"]]
)
def test_wrong_usage_is_an_error_in_words_or_in_json(world, words):
    assert world.bosun(*words, status=2)["reason"] == "usage"
    done = world.run(BOSUN, *words, check=False)
    assert (done.returncode, done.stdout) == (2, "") and "--help" in done.stderr


def test_a_missing_home_and_a_mistyped_id_name_the_next_step(world):
    assert "FM_HOME" in world.bosun("status", status=2, env={"FM_HOME": None})["msg"]
    assert world.bosun("status", status=1)["reason"] == "unknown-home"
    world.spawn("fix-login")
    for words in (["send", "fix-logn", "hi"], ["peek", "fix-logn"], ["status", "fix-logn"], ["relaunch", "fix-logn"]):
        assert "Did you mean fix-login?" in world.bosun(*words, status=1)["msg"]
    assert "fix-login" in world.bosun("teardown", "fix-logn")["warnings"][0]
    assert "fix-login" in world.run(BOSUN, "--home", world.home, "status", env={"FM_HOME": None}).stdout


def test_completion_knows_task_ids(world):
    world.spawn("fix-login")
    script = """eval "$(bosun completion bash)"
        COMP_LINE=$1 COMP_POINT=${#1} COMP_TYPE=9 _python_argcomplete bosun; echo ${COMPREPLY[@]}"""
    for line, completed in (("bosun send fi", "fix-login"), ("bosun tea", "teardown")):
        assert world.run("bash", "-c", script, "bash", line).stdout.strip() == completed


def test_doctor_gives_the_mend_for_each_gap(world):
    assert world.bosun("doctor")["healthy"] and not world.home.exists()
    world.program("tmux", "echo tmux 2.9")
    world.program("git", "echo git version 2.30.1")
    world.program("claude", "true")
    world.home.write_text("a file")
    checks = {check["name"]: check for check in world.bosun("doctor", status=1)["checks"]}
    assert [checks[name]["state"] for name in ("terminal", "git", "home")] == ["problem", "warning", "problem"]
    assert all(check["mend"] for check in checks.values() if check["state"] != "ok")
    assert "claude" in checks["agents"]["found"]
