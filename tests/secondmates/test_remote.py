import shlex

from support.playbooks import module, play
from support.secondmates import REPLY, give_it_a_task, pending, provision
from support.steering import pass_time, wakes
from support.world import BOSUN, eventually, tree_state


def test_a_remote_secondmate_is_addressed_by_its_id(world, remote):
    home = remote.user_home / "mate"
    inbox = home / "state" / "parent-route" / "mate.inbox"

    def run(*arguments):
        return provision(world, "--host", "far", "-i", remote.inventory, *arguments, path="~/mate")

    before = tree_state(remote.user_home / ".local", home, world.home)
    foreseen = run("--check")
    assert tree_state(remote.user_home / ".local", home, world.home) == before
    assert run()["actions"] == foreseen["actions"]
    assert not run()["changed"]
    elsewhere = provision(world, "--host", "far", "-i", remote.inventory, path="~/other", status=3)
    assert elsewhere["reason"] == "id-taken" and not (remote.user_home / "other").exists()
    assert (world.record("mate")["window"], world.record("mate")["remote_host"]) == ("remote:mate", "far")
    assert (home / ".fm-secondmate-parent").read_text().endswith("route=remote\n")

    # Its reply reaches the parent once, through the parent's watcher.
    corr = world.bosun("send", "mate", REPLY, "--wait")["corr"]
    eventually(lambda: pending(world, corr)["phase"] == "resolved")
    assert not world.bosun("watch", "--once")["changed"]
    ledger = world.home / "state" / "mate.status"
    assert ledger.read_text() == f"done [corr={corr}]: answered\n"
    assert "shell agent" in world.bosun("peek", "mate")["screen"]
    assert world.bosun("attach", "mate")["attach"][:2] == ["ssh", "-t"]

    # So do its questions and its wakes.
    world.send("mate", '\necho "needs-decision [key=db]: which?" >> "$FM_TASK_STATUS"', "--wait")
    world.bosun("dnd", "mate", "on")
    world.send("mate", "\ntrue")
    pass_time(inbox, 2000)
    for _ in range(2):
        world.bosun("watch", "--once")
    assert len(wakes(world.home)) == 1 and world.bosun("status", "mate")["needs"] == "decision"
    world.bosun("dnd", "mate", "off")
    for _ in range(2):
        world.send("mate", "\ntrue", "--resolve-key", "db", "--message-id", "answer")
    assert ledger.read_text().count("resolved [key=db]") == 1

    # A host that does not answer is unknown, and the retry that a send prints delivers once.
    remote.unplug()
    assert world.bosun("status", "mate")["agent"] == "unknown"
    assert world.bosun("teardown", "mate", "--force", status=1)["reason"] == "unreachable"
    retry = world.run(BOSUN, "send", "mate", "\necho once >> log", "--wait", check=False).stderr.partition(":\n  ")[2]
    remote.listen()
    for _ in range(2):
        world.run(*shlex.split(retry))
    assert (home / "log").read_text() == "once\n"

    wip = give_it_a_task(world, home)
    assert world.bosun("teardown", "mate", status=3)["refusals"][0]["reason"] == "has-tasks"
    foreseen = world.bosun("teardown", "mate", "--force", "--check")
    assert world.bosun("teardown", "mate", "--force")["actions"] == foreseen["actions"]
    assert not home.exists() and remote.tmux("list-panes", "-a", check=False) == ""
    world.bosun("restore", "mate")
    assert wip.read_text() == "work\n"
    world.bosun("relaunch", "mate")
    assert world.send("mate", "\ntrue", "--wait")["acknowledged"]
    world.bosun("teardown", "mate", "--force")
    world.bosun("purge", "mate")
    assert [path.name for path in remote.user_home.iterdir() if "mate" in path.name] == []


def test_the_parents_token_is_not_sent_to_another_host(world):
    world.git(world.project, "remote", "set-url", "origin", "https://me:token@localhost/app.git")
    options = {"task": "mate", "state": "planned", "host": "far", "path": "~/mate", "projects": [str(world.project)]}
    planned = play(world, [module("secondmate_entry", **options)]).result("secondmate_entry")
    assert planned["inheritance"]["projects"] == {"app": "https://localhost/app.git"}


def test_the_inventorys_ssh_args_reach_it_and_a_question_is_answered_before_any_pass(world, remote):
    remote.write_inventory(ansible_host="elsewhere", ansible_ssh_args=f"-C -o ControlMaster=no -F {world.root}/other")
    (world.root / "other").write_text((world.root / "ssh_config").read_text().replace("Host far", "Host elsewhere"))
    assert provision(world, "--host", "far", "-i", remote.inventory, path="~/mate")["warnings"] == []
    world.send("mate", '\necho "blocked [key=db]: which?" >> "$FM_TASK_STATUS"', "--wait")
    assert world.bosun("status")["tasks"][0]["needs"] == "decision"
    world.send("mate", "\ntrue", "--resolve-key", "db")
    assert world.bosun("status")["tasks"][0]["last_status"].startswith("resolved")
    remote.unplug()
    assert "would type it again" in world.run(BOSUN, "send", "mate", "/tmp/x", check=False).stderr
