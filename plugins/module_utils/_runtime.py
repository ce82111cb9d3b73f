"""The copy of the core, and of its libraries, that a target keeps so that it needs nothing installed.

Each copy is a directory named by its content. `current` links to the latest, and the watcher follows that link.
"""

from __future__ import annotations

import fcntl
import os
import sys
from contextlib import suppress
from pathlib import Path

STAMP = "SHIPPED"
"""Its presence marks a copy as whole. It holds the path of the Python that Ansible chose for this host."""
ABSENT = 86


def store() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "bosun", "runtime")


def command(digest: str, python: str, check: bool) -> str:
    """A shell line that calls the core in a host's copy, or exits with `ABSENT` before it has run anything.

    `python` is the one that the user chose, or empty if that was left to Ansible.
    """
    import shlex

    return (
        f'copy="${{XDG_DATA_HOME:-$HOME/.local/share}}/bosun/runtime/{digest}"; wanted={shlex.quote(python)}; '
        f'python=$(cat "$copy/{STAMP}" 2>/dev/null) && [ -x "$python" ] && [ "${{wanted:-$python}}" = "$python" ] '
        f'|| exit {ABSENT}; exec "$python" {"-B" * check} "$copy/_bosun.py" {"--current" * (not check)} --run far'
    )


def _lock(directory: Path, mode: int) -> int:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def hold(copy: Path) -> bool:
    """Keep a copy from being cleared for as long as this process lives. False if there is no such copy."""
    if (copy / STAMP).exists():
        with suppress(FileNotFoundError):
            _lock(copy, fcntl.LOCK_SH)
    return (copy / STAMP).exists()


def unpack(bundle: bytes, copy: Path) -> None:
    """Put a whole copy in place, or nothing, and hold it."""
    import io
    import shutil
    import tempfile
    import zipfile

    copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    guard = _lock(copy.parent, fcntl.LOCK_EX)
    try:
        if not hold(copy):
            shutil.rmtree(copy, ignore_errors=True)
            staged = Path(tempfile.mkdtemp(dir=copy.parent))
            zipfile.ZipFile(io.BytesIO(bundle)).extractall(staged)
            (staged / STAMP).write_bytes(os.fsencode(sys.executable))
            staged.rename(copy)
            hold(copy)
    finally:
        os.close(guard)


def make_current(copy: Path) -> None:
    """Point `current` at this copy, and clear every other that no process holds."""
    import shutil

    current, staged = copy.with_name("current"), copy.with_name("next")
    guard = _lock(copy.parent, fcntl.LOCK_EX)
    try:
        if current.resolve() != copy.resolve():
            staged.unlink(missing_ok=True)
            staged.symlink_to(copy.name)
            staged.replace(current)
        for old in set(copy.parent.iterdir()) - {copy, current}:
            with suppress(OSError):
                unused = _lock(old, fcntl.LOCK_EX | fcntl.LOCK_NB)
                (old / STAMP).unlink(missing_ok=True)
                shutil.rmtree(old)
                os.close(unused)
    finally:
        os.close(guard)
