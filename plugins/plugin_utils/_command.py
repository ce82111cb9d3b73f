"""The `bosun` command where the collection is installed. It imports Ansible only to reach another host."""

from __future__ import annotations

from typing import Any

from ..module_utils._core import cli


def _remote(*arguments: Any) -> dict[str, dict[str, Any]]:
    from ._runner import remote

    return remote(*arguments)


def main() -> None:
    cli.main(remote=_remote)
