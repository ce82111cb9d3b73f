"""Runs `bosun` and breaks it at the Nth point at which it changes something: `saboteur.py HOW N ARGUMENT...`.

`kill` ends it there with SIGKILL; after `fill`, nothing more can be created. `count` only prints how many there are.
The points are found through Python's audit hooks, so the product knows nothing of this.
"""

import errno
import os
import signal
import sys

from ansible_collections.bosun.crew.plugins.module_utils._core import cli

CREATING = ("os.mkdir", "os.symlink", "os.link", "socket.bind")
OTHER = ("os.rename", "os.remove", "os.rmdir", "os.chmod", "os.kill", "os.fsync")
ONLY_LOOKING = {
    *("rev-parse", "cat-file", "rev-list", "for-each-ref", "ls-remote", "ls-files", "symbolic-ref", "status"),
    *("remote", "version", "-V", "list-panes", "capture-pane"),
}

how, target = sys.argv[1], int(sys.argv[2])
del sys.argv[1:3]
seen, ours = 0, os.getpid()


def watch(event, details):
    global seen
    creates = event in CREATING or (event == "open" and details[2] & os.O_CREAT)
    starts = event == "subprocess.Popen" and ONLY_LOOKING.isdisjoint(map(str, details[1]))
    if os.getpid() == ours and (creates or starts or event in OTHER) and "__pycache__" not in str(details):
        seen += 1
        if how == "kill" and seen == target:
            os.kill(ours, signal.SIGKILL)
        if (
            how == "fill"
            and seen >= target
            and creates
            and not (event in ("open", "os.mkdir") and os.path.lexists(str(details[0])))
        ):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(details[0]))


def fsync(descriptor, real=os.fsync):
    sys.audit("os.fsync", descriptor)
    real(descriptor)


os.fsync = fsync
sys.addaudithook(watch)
try:
    cli.main()
finally:
    if how == "count":
        print(seen, file=sys.stderr)
