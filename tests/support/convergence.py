"""The proof that every module must pass: check mode tells the truth, and a second run changes nothing."""

import re
import shlex
import tempfile
from pathlib import Path

from support.playbooks import module, play
from support.world import tree_state

# Only live panes are captured: tmux writes its notice on a dead one in its own time.
_SNAPSHOT = """mkdir -p "$1"; for root in {roots}; do [ ! -e "$root" ] || cp -a "$root" "$1"; done
for pane in $(tmux list-panes -a -F '#{{?pane_dead,,#{{pane_id}}}}' 2>/dev/null); do
    tmux capture-pane -p -t "$pane" >"$1.$pane"
done"""


def verdicts(result):
    """For each task, or under None for a call without any: its failure's reason, or `changed`, or `ok`."""
    rows = result.get("tasks") or [{**result, "id": None}]
    return {row["id"]: row["reason"] if row["failed"] else "changed" if row["changed"] else "ok" for row in rows}


def _outline(result):
    # A salvage is named for the moment at which it is taken.
    diff = re.sub(r"(\.salvage/[^/]+/)\S+", r"\1", result.get("diff", {}).get("prepared", ""))
    return verdicts(result), result["changed"], result["failed"], diff


def prove(world, name, expected, idempotent=True, **options):
    """Run a module in check mode, for real, and again. `expected` is the real run's verdicts. Returns its result."""
    shots = Path(tempfile.mkdtemp(dir=world.root))
    roots = shlex.join(map(str, (world.home, world.project, world.origin, world.user_home)))
    world.program("snapshot", _SNAPSHOT.format(roots=roots))

    def snapshot(label):
        return {"ansible.builtin.debug": {"msg": f"{{{{ lookup('pipe', 'snapshot {shots}/{label}') }}}}"}}

    def files(label):
        return {path.removeprefix(f"{shots}/{label}"): state for path, state in tree_state(shots / label).items()}

    def screens(label):
        return {path.suffix: path.read_text() for path in shots.glob(f"{label}.*")}

    tasks = [snapshot("before")]
    for label in ("check", "real", "again"):
        keywords = {"check_mode": label == "check", "diff": True, "ignore_errors": True}
        tasks += [module(name, label, keywords, **options), snapshot(label)]
    run = play(world, tasks)
    check, real, again = map(run.result, ("check", "real", "again"))

    assert verdicts(real) == expected, real
    assert files("check") == files("before")
    assert screens("check") == screens("before")
    assert _outline(check) == _outline(real)
    assert real["changed"] == ("diff" in real)
    if idempotent:
        assert verdicts(again) == {task: "ok" if said == "changed" else said for task, said in expected.items()}
        assert files("again") == files("real")
    return real
