"""The documentation, the argument specs and the core say the same, and the examples run."""

import json
from importlib import import_module

import pytest
import yaml
from ansible_collections.bosun.crew.plugins.module_utils._core import api, backends, harnesses
from ansible_collections.bosun.crew.plugins.module_utils._core.backends.base import KEYS
from ansible_collections.bosun.crew.plugins.module_utils._core.home import brief
from ansible_collections.bosun.crew.plugins.module_utils._core.worktrees import providers
from support.playbooks import REPOSITORY, play

MODULES = {name: import_module(f"ansible_collections.bosun.crew.plugins.modules.{name}") for name in api.OPERATIONS}
ROLES = sorted(path.name for path in (REPOSITORY / "roles").iterdir())
# What every row has, which the shared fragment describes.
OF_EVERY_ROW = {"id", "changed", "failed", "summary", "actions", "warnings"}


def read(path):
    return yaml.safe_load((REPOSITORY / path).read_text())


def role_documentation(name):
    return read(f"roles/{name}/meta/argument_specs.yml")["argument_specs"]["main"]


def essentials(options):
    keys = ("type", "elements", "default", "choices", "required")
    return {name: {key: option[key] for key in keys if key in option} for name, option in options.items()}


def test_every_operation_is_a_module_with_the_action_plugin_and_in_the_group():
    runtime = read("meta/runtime.yml")
    assert runtime["plugin_routing"]["modules"] == {name: {"action_plugin": "bosun.crew.crew"} for name in MODULES}
    assert runtime["action_groups"]["crew"] == sorted(path.stem for path in REPOSITORY.glob("plugins/modules/*.py"))
    assert [module.INTERFACE.name for module in MODULES.values()] == runtime["action_groups"]["crew"]


def test_documented_options_are_the_accepted_ones(world):
    documented = json.loads(world.run("ansible-doc", "--json", *(f"bosun.crew.{name}" for name in MODULES)).stdout)
    for name, module in MODULES.items():
        assert essentials(documented[f"bosun.crew.{name}"]["doc"]["options"]) == essentials(module.INTERFACE.options)


def test_choices_are_those_of_the_core():
    options = {name: spec for module in MODULES.values() for name, spec in module.INTERFACE.options.items()}
    core = {"harness": harnesses.NAMES, "backend": backends.NAMES, "provider": providers.NAMES, "key": KEYS}
    for name, choices in {**core, "kind": brief.KINDS, "mode": brief.MODES}.items():
        assert options[name]["choices"] == list(choices)


@pytest.mark.parametrize("name", ROLES)
def test_a_roles_defaults_are_the_documented_ones(name):
    options = role_documentation(name)["options"].items()
    optional = {variable: option.get("default") for variable, option in options if not option.get("required")}
    assert read(f"roles/{name}/defaults/main.yml") == optional


def run_examples(world, examples):
    (world.user_home / "src").mkdir()
    (world.user_home / "src/app").symlink_to(world.project)
    (world.root / "review.md").write_text("true\n")
    # The examples name a real agent, which needs an account.
    return play(world, yaml.safe_load("\n".join(examples).replace("harness: claude", "harness: shell")))


def test_the_modules_examples_run_and_return_what_is_documented(world):
    story = """host_info worktree_acquire agent_launch inbox_enqueue doorbell_ring home_supervise crew_info
        terminal_info terminal_input guarded_teardown salvage_restore salvage_purge secondmate_entry secondmate_home"""
    assert sorted(story.split()) == sorted(MODULES)
    run = run_examples(world, [MODULES[name].EXAMPLES for name in story.split()])

    for name, module in MODULES.items():
        documented = yaml.safe_load(module.RETURN)
        of_a_row = OF_EVERY_ROW | set(documented.get("tasks", {}).get("contains", ()))
        # A step that is given `after` also passes on the keys of the one before it.
        result = run.results(f"bosun.crew.{name}")[0]
        of_a_row |= {"inheritance"} if name == "secondmate_home" else set()
        keys = {key for key in result if not key.startswith(("_ansible", "failed_when"))}
        assert keys <= {*documented, *of_a_row}, name
        assert {key for row in result.get("tasks", ()) for key in row} <= of_a_row, name


def test_the_roles_examples_run(world):
    story = ["spawn", "steer", "supervise", "status", "teardown", "restore", "secondmate"]
    assert sorted(story) == ROLES
    run = run_examples(world, [role_documentation(name)["examples"] for name in story])
    assert run.summary[0].startswith("docs: started shell")
