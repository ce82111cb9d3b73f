import re

from agents.rig import Rig
from support.model_server import ModelServer
from support.playbooks import REPOSITORY, ansible_environment

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")]


def test_the_readmes_commands_run(world):
    """The first block is `make demo`, which has its own test, and `make test`, which is this."""
    _, *blocks = re.findall(r"```sh\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)
    (world.user_home / "src").mkdir()
    (world.user_home / "src" / "app").symlink_to(world.project)
    with ModelServer() as model:
        Rig(world, model, "claude").configure()
        shown = world.run("sh", "-ec", "".join(blocks), env={**ansible_environment(world), "FM_HOME": None}).stdout
        assert model.heard("Mend the failing login test") and model.heard("expired tokens")
    assert "acknowledged" in shown and all(f"{task}: torn down" in shown for task in ("fix-login", "docs", "lint"))


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page}: {target}"
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else ()
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], page
