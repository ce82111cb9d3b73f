"""A second world, which the first reaches through a real OpenSSH server on loopback."""

import getpass
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import pytest
from support.playbooks import ansible_environment
from support.programs import TOOLS, need
from support.world import World, eventually

_SERVER = """ListenAddress 127.0.0.1:{port}
HostKey {keys}/host
AuthorizedKeysFile {keys}/user.pub
PidFile {keys}/pid
UsePAM no
StrictModes no
PasswordAuthentication no
PermitUserRC no
SetEnv HOME={home}
ForceCommand {login}
"""
_CLIENT = """Host {name}
    HostName 127.0.0.1
    Port {port}
    User {user}
    IdentityFile {keys}/user
    IdentitiesOnly yes
    UserKnownHostsFile {keys}/known_hosts
    GlobalKnownHostsFile /dev/null
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Remote(World):
    """The host `name`. It has git, tmux and a Python with no libraries: 3.9 where that is installed."""

    def __init__(self, controller, name="far"):
        self.sshd = need("sshd", "apt install openssh-server")
        ssh = need("ssh", "apt install openssh-client")
        super().__init__()
        self.name, self.port, self.keys = name, free_port(), self.root / "keys"
        self.runtimes = self.user_home / ".local/share/bosun/runtime"
        oldest = TOOLS / "python3.9"
        self.run(oldest if oldest.exists() else sys.executable, "-m", "venv", "--without-pip", "python")
        self.python = self.root / "python/bin/python3"
        self.env["PATH"] = f"{self.bin}:{self.python.parent}:/usr/bin:/bin"
        self._configure_server()
        self.listen()

        # ssh finds its configuration by the account's home directory, whatever HOME says.
        configuration = controller.root / "ssh_config"
        with configuration.open("a") as file:
            file.write(_CLIENT.format(name=name, port=self.port, user=getpass.getuser(), keys=self.keys))
        controller.program("ssh", f'exec {ssh} -F {configuration} "$@"')
        controller.env.update(ansible_environment(controller))
        self.variables = {"ansible_python_interpreter": str(self.python), "ansible_ssh_transfer_method": "piped"}
        self.inventory = controller.root / f"{name}.json"
        self.write_inventory()

    def write_inventory(self, others=None, **variables):
        hosts = {self.name: {**self.variables, "crew_home": str(self.home), **variables}, **(others or {})}
        self.inventory.write_text(json.dumps({"all": {"hosts": hosts}}, default=str))

    def _configure_server(self):
        self.keys.mkdir()
        for key in ("host", "user"):
            self.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.keys / key)
        (self.keys / "known_hosts").write_text(f"[127.0.0.1]:{self.port} {(self.keys / 'host.pub').read_text()}")
        # Every session gets this world's environment and nothing of the account that runs the tests.
        settings = shlex.join(f"{name}={value}" for name, value in self.env.items())
        self.program("login", f'cd; exec env -i {settings} SSHD_SESSION=$PPID sh -c "$SSH_ORIGINAL_COMMAND"')
        login = f"exec {self.bin}/login"
        (self.keys / "config").write_text(
            _SERVER.format(port=self.port, keys=self.keys, home=self.user_home, login=login)
        )
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)

    def listen(self):
        (self.keys / "pid").unlink(missing_ok=True)
        self.server = self.start(self.sshd, "-D", "-f", self.keys / "config", "-E", self.keys / "log")
        eventually(lambda: (self.keys / "pid").exists() or self.server.poll() is not None)
        assert self.server.poll() is None, (self.keys / "log").read_text()

    def unplug(self):
        """Stop the server and drop its connections."""
        if self.server.poll() is not None:
            return
        listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True).stdout
        rows = [tuple(map(int, line.split())) for line in listing.splitlines()]
        for pid in [self.server.pid, *(pid for pid, parent in rows if parent == self.server.pid)]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        self.server.wait()

    def close(self):
        self.unplug()
        super().close()


@pytest.fixture
def remote(world):
    made = Remote(world)
    yield made
    made.close()
