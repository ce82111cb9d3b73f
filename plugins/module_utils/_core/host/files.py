"""Reading and writing files so that a crash leaves the old content or the new, never a mix."""

from __future__ import annotations

import itertools
import json
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import CrewError

LARGEST_INPUT = 16 * 1024 * 1024
"""Of a message, a brief or a charter."""

FORMAT = 1
"""The version of the JSON files that we store. Raising it takes a migration in `read_json`."""


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def names(directory: str | Path) -> list[str]:
    """What a directory holds; nothing if it is not there."""
    try:
        return os.listdir(directory)
    except (FileNotFoundError, NotADirectoryError):
        return []


def is_private_directory(path: Path) -> bool:
    found = path.lstat()
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o022


def read(path: Path) -> str | None:
    """A machine-written file, or None if it is not there. Bytes that are not UTF-8 survive a rewrite."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None


def decode_handwritten(content: bytes, source: str | Path) -> str:
    """Text that a person saved, without the byte-order mark and line ends that their editor chose."""
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise CrewError("not-utf-8", f"{source} is not UTF-8 text.", "Save it as UTF-8.") from None


def read_lines(path: Path) -> list[str] | None:
    """The non-blank lines of a file that a person wrote, stripped, or None if there is no such file."""
    if not os.path.lexists(path):
        return None
    try:
        text = decode_handwritten(path.read_bytes(), path)
    except OSError as error:
        raise CrewError("unreadable-file", f"{path} cannot be read: {error.strerror}.", "Mend or remove it.") from None
    return [line.strip() for line in text.split("\n") if line.strip()]


def write_synced(path: Path, *parts: bytes, mode: int = 0o600) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, mode), "wb") as file:
        file.writelines(parts)
        file.flush()
        os.fsync(file.fileno())


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _staging(path: Path) -> Path:
    # The name is fixed so that a retry reuses what a killed run left. Writers of one file hold a lock.
    return path.with_name(f".{path.name.lstrip('.')}.tmp")


def write(path: Path, text: str, mode: int = 0o600) -> None:
    """Replace a file atomically and durably."""
    staged = _staging(path)
    try:
        write_synced(staged, text.encode(errors="surrogateescape"), mode=mode)
        os.replace(staged, path)
    except OSError as error:
        with suppress(OSError):
            staged.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None
    sync(path.parent)


def append_line(path: Path, line: str) -> None:
    """Add a whole line, even after a writer that left its own unfinished."""
    with open(path, "a+b") as file:
        size = file.tell()
        unfinished = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" * unfinished + line.encode(errors="surrogateescape") + b"\n")
        file.flush()
        os.fsync(file.fileno())


def remove(path: Path) -> None:
    """Remove a file that `write` made, and what a killed `write` left of it."""
    _staging(path).unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def remove_tree(path: Path) -> None:
    """Remove whatever is at a path, read-only directories included, following no link."""
    import shutil

    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        _make_writable(str(path))
        shutil.rmtree(path)


def copy(source: Path, target: Path, link: bool = False, skip: tuple[str, ...] = ()) -> None:
    """Copy a file, link or directory with its modes and times, leaving out names that match `skip`.

    With `link`, files are hard-linked where the file system allows. That is as quick as a move, needs no space,
    and leaves the source whole if it fails halfway.
    """
    import shutil

    def copy_file(old: str, new: str) -> None:
        if link:
            with suppress(OSError):
                os.link(old, new)
                return
        if os.path.isfile(old):  # A socket or a pipe holds nothing.
            shutil.copy2(old, new)
            if link:
                sync(Path(new))

    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink():
        target.symlink_to(os.readlink(source))
    elif source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(*skip), copy_function=copy_file)
    else:
        copy_file(str(source), str(target))


def move(source: Path, target: Path) -> None:
    """Move something if it is there. Whatever has the target's name already is kept, and this gets a number."""
    import shutil

    if os.path.lexists(source):
        candidates = (target.with_name(f"{target.name}.{n}") if n else target for n in itertools.count())
        shutil.move(source, next(path for path in candidates if not os.path.lexists(path)))


def _make_writable(directory: str) -> None:
    os.chmod(directory, 0o700)
    for entry in list(os.scandir(directory)):
        if entry.is_dir(follow_symlinks=False):
            _make_writable(entry.path)


def walk(directory: str | Path) -> Iterator[os.DirEntry[str]]:
    """Every entry below a directory. Unlike `os.walk`, one that cannot be read is an error."""
    pending = [os.fspath(directory)]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)


def size(directory: Path) -> int:
    leaves = (entry for entry in walk(directory) if not entry.is_dir(follow_symlinks=False))
    return sum(entry.stat(follow_symlinks=False).st_size for entry in leaves)


def write_json(path: Path, values: Mapping[str, Any]) -> None:
    write(path, json.dumps({"format": FORMAT, **values}, indent=1) + "\n")


def read_json(path: Path) -> dict[str, Any] | None:
    text = read(path)
    if text is None:
        return None
    with damaged_if_malformed(path):
        values = dict(json.loads(text))
        version = values.pop("format")
    if version != FORMAT:
        raise CrewError("newer-format", f"{path} has format {version}; this is format {FORMAT}.", "Upgrade bosun.crew.")
    return values


@contextmanager
def damaged_if_malformed(path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError):
        raise CrewError("invalid-record", f"{path} is damaged.", "Mend it, or move it away.") from None
