"""`bosun --host` and `bosun -i`."""

import json
import shlex

from support.sshd import free_port
from support.world import BOSUN, eventually

QUIET = ("--command", "cat", "--no-watch")


def there(world, remote, verb, *arguments, **options):
    return world.bosun(verb, "-i", remote.inventory, *arguments, **options)


def test_a_result_from_a_host_is_the_one_that_the_command_gives_on_it(world, remote):
    def same(verb, *arguments, status=0):
        expected = remote.bosun(verb, "--check", *arguments, status=status)
        assert there(world, remote, verb, "--host", "far", "--check", *arguments, status=status) == expected
        return expected

    assert same("spawn", "t1", "bad id", "--project", remote.project, *QUIET, status=2)["changed"]
    assert same("send", "t1", "hello", "--message-id", "m", status=1)["reason"] == "unknown-home"
    remote.spawn("t1", *QUIET)
    remote.bosun("dnd", "t1", "on")
    (remote.worktree() / "{{ 1 + 1 }}").write_text("unsaved")
    assert same("send", "t1", "/etc/hosts is wrong", "--message-id", "m", "--no-watch")["warnings"]
    assert same("teardown", "t1", status=3)["refusals"][0]["items"] == ["{{ 1 + 1 }}"]


def test_text_and_bytes_arrive_exactly_and_the_controllers_environment_stays_behind(world, remote):
    body = bytes(range(256)) + b"{{ lookup('pipe', 'false') }}\r\n\n"
    (world.root / "body").write_bytes(body)
    (world.root / "brief").write_text("Keep {{ this }} as it is, caf\u00e9.\n")
    secrets = {"NAMED": "{{ 007 }}", "UNNAMED": "stays"}
    agent = ("--command", "env >$HOME/env.new; mv $HOME/env.new $HOME/env; exec cat", "--env", "NAMED", "--no-watch")
    place = ("--host", "far", "--project", remote.project, "--brief-file", "brief")
    there(world, remote, "spawn", "t1", *place, *agent, env=secrets)
    there(world, remote, "send", "t1", "--file", "body", "--no-watch")

    assert (remote.inbox() / "001.msg").read_bytes().partition(b"\n--\n")[2] == body
    assert "Keep {{ this }} as it is, caf\u00e9." in (remote.home / "data/t1/brief.md").read_text()
    eventually((remote.user_home / "env").exists)
    environment = (remote.user_home / "env").read_text()
    assert "NAMED={{ 007 }}\n" in environment and "UNNAMED" not in environment and "ANSIBLE" not in environment
    assert not list(world.temp.glob("bosun-*")), "the runner's directory, with the body in it, was left"


def test_a_brief_that_is_not_utf_8_fares_as_it_does_locally(world, remote):
    brief = world.root / "brief"
    brief.write_bytes(b"caf\xe9\n")
    spawn = ("spawn", "t1", "--project", remote.project, "--brief-file", brief, "--check", *QUIET)
    assert there(world, remote, *spawn, "--host", "far", status=None) == remote.bosun(*spawn, status=None)
    assert there(world, remote, "status", "--home", "caf\udce9", status=2)["reason"] == "not-utf-8"


def test_a_name_that_only_ssh_knows_uses_the_hosts_own_home_and_can_be_attached_to(world, remote):
    remote.spawn("t1", *QUIET)
    attach = world.bosun("attach", "t1", "--host", "far")["attach"]
    assert attach[:3] == ["ssh", "-t", "far"] and "attach-session" in attach[3]


def test_the_route_carries_the_inventorys_connection_settings(world, remote):
    remote.spawn("t1", *QUIET)
    alias = {**remote.variables, "ansible_host": "far", "ansible_port": remote.port}
    remote.write_inventory({"alias": {**alias, "ansible_ssh_common_args": "-o 'SetEnv A=b'"}})
    attach = there(world, remote, "attach", "t1", "--host", "alias")["attach"]
    assert attach[:-1] == ["ssh", "-t", "-p", str(remote.port), "-o", "SetEnv A=b", "far"]


def test_an_unreachable_host_is_unknown_and_the_others_go_on(world, remote):
    remote.spawn("t1", *QUIET)
    remote.write_inventory({"down": {"ansible_host": "far", "ansible_port": free_port()}})

    hosts = there(world, remote, "status", status=1)["hosts"]
    assert [row["id"] for row in hosts["far"]["tasks"]] == ["t1"]
    assert (hosts["down"]["reason"], hosts["down"]["unreachable"]) == ("unreachable", True)

    lost = there(world, remote, "send", "t1", "hello", "--host", "down", status=1)
    assert shlex.split(lost["retry"])[-2:] == ["--message-id", lost["message_id"]]


def test_an_unknown_host_key_is_refused_unless_the_users_configuration_says_otherwise(world, remote):
    (remote.keys / "known_hosts").write_text("")
    unset = {"ANSIBLE_HOST_KEY_CHECKING": None}
    refused = there(world, remote, "doctor", status=1, env=unset)
    assert refused["reason"] == "unreachable" and "Host key verification failed" in refused["msg"]
    assert not remote.runtimes.exists()

    (world.root / "ansible.cfg").write_text("[defaults]\nhost_key_checking = false\n")
    assert there(world, remote, "doctor", env=unset)["healthy"]


def test_what_stops_ansible_is_a_plain_error(world, remote):
    assert there(world, remote, "status", "--host", "nobody", status=2)["reason"] == "unknown-host"
    missing = world.bosun("status", "-i", "missing.yml", status=1)
    assert missing["reason"] == "ansible-failed" and "missing.yml" in missing["msg"]

    remote.write_inventory(ansible_python_interpreter="/no/python")
    # With nothing but the command's own path to go by, as after `pipx install`.
    done = world.run(BOSUN, "doctor", "--json", "-i", remote.inventory, env={"PATH": f"{world.bin}:/bin"}, check=False)
    assert done.returncode == 1 and "/no/python" in json.loads(done.stdout)["msg"]


def test_a_command_that_is_ended_leaves_no_message_behind(world, remote):
    remote.spawn("t1", "--command", "sleep 600")
    sending = world.start(
        BOSUN, "send", "t1", "secret", "--wait", "--no-watch", "-i", remote.inventory, "--host", "far"
    )
    eventually((remote.inbox() / "001.msg").exists)
    sending.terminate()
    assert sending.wait() != 0 and list(world.temp.glob("bosun-*")) == []
