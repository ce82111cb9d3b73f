"""Where everything is in a home."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..errors import CrewError, UsageError
from ..host import files
from ..text import nearest

FOLDERS = ("config", "data", "projects", "state")


def valid_id(task: object) -> str:
    if not isinstance(task, str):
        raise UsageError("invalid-id", f"The task id was read as {task!r}, which is not text.", "Put it in quotes.")
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9._-]{0,63}", task) or re.search(r"\.\.|\.$|\.lock$", task):
        raise UsageError(
            "invalid-id",
            f"{task[:80]!r} is not a valid task id.",
            "Use up to 64 letters, digits, '.', '_' and '-', with no '.' or '-' first, no '..', "
            "and no '.' or '.lock' last.",
        )
    return task


def storable(path: Path) -> Path:
    """Refuse a path that a line in a record, or the doorbell, could not carry."""
    if re.search("[\x00-\x1f\x7f]", str(path)):
        raise UsageError("invalid-path", f"{str(path)!r} has a control character in it.", "Use another path.")
    return path


def digest(*parts: object) -> str:
    return hashlib.sha256(os.fsencode("\0".join(map(str, parts)))).hexdigest()


class Home:
    def __init__(self, root: str | Path, parent_route: bool = False) -> None:
        """With `parent_route`, this is the corner of a remote secondmate's home that holds its own record and inbox."""
        self.root = storable(files.real(os.path.expanduser(root)))
        self.config = self.root / "config"
        self.data = self.root / "data"
        self.projects = self.root / "projects"
        self.worktrees = self.root / "worktrees"
        self.salvage = self.data / ".salvage"
        self.state = self.root / "state" / "parent-route" if parent_route else self.root / "state"
        self.parent_route = parent_route
        self.pending_replies = self.state / "pending-replies"
        self.task_set_lock = self.state / ".task-set.lock"
        self.registry_lock = self.state / ".secondmate-registry.lock"
        self.watcher_claim = self.state / ".bosun-watch"

    @classmethod
    def named(cls, root: str | None, parent_route: bool = False) -> Home:
        root = root or os.environ.get("FM_HOME")
        if not root:
            raise UsageError(
                "no-home", "No home was given.", "Set FM_HOME, or pass --home, crew_home or a module's home option."
            )
        return cls(root, parent_route)

    def require(self) -> None:
        if not self.state.is_dir():
            raise CrewError("unknown-home", f"{self.root} is not a home.", "Check the path; a spawn makes a new home.")

    def missing_folders(self) -> list[Path]:
        folders = list(dict.fromkeys([self.root, *(self.root / name for name in FOLDERS), self.state]))
        for path in (*self.root.parents, *folders):
            if os.path.lexists(path) and not path.is_dir():
                raise CrewError("invalid-home", f"{path} is not a directory.", "Choose another path for the home.")
        return [folder for folder in folders if not folder.is_dir()]

    def create(self) -> None:
        for folder in self.missing_folders():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def setting(self, name: str) -> str | None:
        """The one value in `config/<name>`."""
        path = self.config / name
        values = [line for line in files.read_lines(path) or () if not line.startswith("#")]
        if len(values) > 1:
            raise CrewError("invalid-config", f"{path} has more than one line.", "Keep one.")
        return values[0] if values else None

    def launched_ids(self) -> list[str]:
        return sorted(name[:-5] for name in files.names(self.state) if name.endswith(".meta") and name[0] != ".")

    def task_ids(self) -> list[str]:
        """Every task that has a record or a worktree."""
        acquired = (name[1:-9] for name in files.names(self.state) if name.endswith(".acquired") and name[0] == ".")
        return sorted({*self.launched_ids(), *acquired})

    def task(self, task_id: object) -> Task:
        return Task(self, valid_id(task_id))


class Task:
    """The places of one task, whether or not it exists."""

    def __init__(self, home: Home, task_id: str) -> None:
        self.home = home
        self.id = task_id
        self.branch = f"fm/{task_id}"
        self.meta = home.state / f"{task_id}.meta"
        self.status = home.state / f"{task_id}.status"
        self.inbox = home.state / f"{task_id}.inbox"
        self.acquired = home.state / f".{task_id}.acquired"
        self.launching = home.state / f".{task_id}.launching"
        self.relayed = home.state / f".{task_id}.relayed"
        self.data = home.data / task_id
        self.brief = self.data / "brief.md"
        self.report = self.data / "report.md"
        self.meta_lock = home.state / f".meta-{task_id}.lock"
        self.control_lock = home.state / f".control-{task_id}.lock"
        self.spawn_lock = home.state / f".spawn-{task_id}.lock"
        self.ring_lock = home.state / f".ring-{task_id}.lock"

    @property
    def marker(self) -> str:
        """Derived rather than stored, so that it finds the processes of a spawn that was killed halfway."""
        return digest(self.home.state, self.id)[:32]

    @property
    def temp(self) -> Path:
        """It holds unix sockets, whose whole path must fit in about 100 bytes."""
        base = os.environ.get("TMPDIR", "")
        return Path(base if os.path.isabs(base) and len(os.fsencode(base)) <= 60 else "/tmp", self.temp_name)

    @property
    def temp_name(self) -> str:
        return f"bosun-{self.marker[:16]}"

    def remove_temp(self, record: Mapping[str, str]) -> None:
        """The recorded directory goes only if it has a name that we or firstmate would have given it."""
        for path in {*self.temp.parent.glob(f"{self.temp_name}*"), Path(record.get("tasktmp") or self.temp)}:
            named = path.name.startswith(self.temp_name) or path == Path("/tmp", f"fm-{self.id}")
            if named and path.is_absolute() and os.path.lexists(path) and files.is_private_directory(path):
                files.remove_tree(path)

    def nearest(self, among: Sequence[str] | None = None) -> str | None:
        """The task that a mistyped id probably meant."""
        return nearest(self.id, self.home.task_ids() if among is None else among)

    def unknown(self) -> CrewError:
        if self.acquired.exists():
            return CrewError("not-launched", f"Task {self.id} has a worktree but no agent yet.", "Spawn it first.")
        meant = self.nearest()
        hint = f"Did you mean {meant}?" if meant else "`bosun status` lists the tasks."
        return CrewError("unknown-task", f"There is no task {self.id} in {self.home.root}.", hint)
