"""What a user installs works outside the checkout."""

import sys
import sysconfig
import tarfile
import tomllib
import zipfile
from pathlib import Path

from support.playbooks import REPOSITORY

SPAWN = ("bosun.crew.spawn", "-e", "crew_task=t1 crew_project=app crew_harness=shell crew_watch=false")


def python_with_our_requirements(world):
    """A new environment that borrows this one's libraries, but not its link to the checkout."""
    world.run(sys.executable, "-m", "venv", "--without-pip", "venv")
    (site,) = world.root.glob("venv/lib/python*/site-packages")
    # A directory named in a .pth file has its own .pth files ignored.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = world.root / "venv/bin/python"
    assert world.run(python, "-c", "import ansible_collections.bosun", check=False).returncode == 1
    return python


def collection_files():
    found = (path for folder in ("meta", "playbooks", "plugins", "roles") for path in (REPOSITORY / folder).rglob("*"))
    return {str(path.relative_to(REPOSITORY)) for path in found if path.is_file() and path.suffix != ".pyc"}


def test_a_wheel_built_from_the_sdist(world):
    world.run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", REPOSITORY)
    (wheel,) = world.root.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {
            name.removeprefix("ansible_collections/bosun/crew/") for name in archive.namelist()
        } > collection_files()

    python = python_with_our_requirements(world)
    world.run(python, "-m", "pip", "install", "--no-index", "--no-deps", "--ignore-installed", wheel)
    output = world.run(python, "-m", "ansible", "playbook", "-vv", *SPAWN).stdout
    assert f"task path: {world.root}/venv/" in output
    world.run(python.with_name("bosun"), "send", "t1", "touch steered", "--wait", "--no-watch")
    assert (world.worktree() / "steered").exists()


def test_a_collection_built_by_ansible_galaxy(world):
    world.run("ansible-galaxy", "collection", "build", REPOSITORY)
    (built,) = world.root.glob("bosun-crew-*.tar.gz")
    with tarfile.open(built) as archive:
        names = {member.name for member in archive if member.isfile()}
    assert {name for name in names if name.startswith(("meta", "playbooks", "plugins", "roles"))} == collection_files()
    assert not [name for name in names if name.startswith((".", "tests"))]

    ansible = (python_with_our_requirements(world), "-m", "ansible")
    world.run(*ansible, "galaxy", "collection", "install", "--offline", built)
    output = world.run(*ansible, "playbook", "-vv", *SPAWN).stdout
    assert f"task path: {world.user_home}/.ansible/collections/" in output
    assert world.bosun("status")["tasks"][0]["agent"] in ("idle", "working")


def test_ansible_builder_is_told_the_same_requirements_as_pip():
    declared = set(tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"])
    lines = (REPOSITORY / "meta/requirements.txt").read_text().splitlines()
    assert {line for line in lines if not line.startswith("#")} == {r for r in declared if "ansible-core" not in r}


def test_the_demo_runs_and_leaves_nothing(world):
    output = world.run(sys.executable, REPOSITORY / "scripts/demo.py").stdout
    assert "greet: refused (unlanded-commits)" in output and "greet: torn down (content)" in output
    scratch = Path(output.partition("started shell in ")[2].partition("/home/")[0])
    assert scratch.name.startswith("bosun-demo-") and not scratch.exists()
    assert f"HOME={scratch}" not in world.run("ps", "axeww").stdout
