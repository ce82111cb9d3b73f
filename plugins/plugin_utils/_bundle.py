"""The runtime that is shipped to a target: the core, and the pure-Python libraries that it uses."""

from __future__ import annotations

import hashlib
import io
import os
import zipfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from ..module_utils._core.errors import CrewError

CORE = Path(__file__).parents[1] / "module_utils"
"""The directory that is to the controller what an unpacked bundle is to a target."""

_OURS = ("_core", "_bosun.py", "_runtime.py")
# rich needs its own requirements only for Markdown and syntax colours, which we do not draw.
_LIBRARIES = ("git", "gitdb", "smmap", "typing_extensions", "websocket", "rich")
_LEFT_OUT = ("__pycache__", "test", "tests")


def libraries() -> list[Path]:
    """Where the controller has each library."""
    found = []
    for name in _LIBRARIES:
        spec = find_spec(name)
        if spec is None or spec.origin is None:
            hint = f"Install what {CORE.parents[1] / 'meta' / 'requirements.txt'} lists beside ansible-core."
            raise CrewError("library-missing", f"The controller lacks the Python library {name}.", hint)
        found.append(Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin))
    return found


def _files(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root
    for directory, folders, names in os.walk(root):
        folders[:] = sorted(set(folders).difference(_LEFT_OUT))
        yield from (Path(directory, name) for name in sorted(names))


class Bundle:
    def __init__(self) -> None:
        roots = [*(CORE / name for name in _OURS), *libraries()]
        self._contents = {str(f.relative_to(root.parent)): f.read_bytes() for root in roots for f in _files(root)}

    def digest(self) -> str:
        hashed = hashlib.sha256()
        for name, content in self._contents.items():
            hashed.update(f"{name}\0{len(content)}\0".encode() + content)
        return hashed.hexdigest()[:16]

    def zipped(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in self._contents.items():
                archive.writestr(name, content)
        return buffer.getvalue()
