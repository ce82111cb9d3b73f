"""A small shell language for histories: a task works in its tree, and a forge lands it from a clone of its own."""

_WORDS = """
task() { cd "$TREE"; }
forge() { cd "$FORGE"; }
save() { git add -A; git commit -qm "$1"; }
change() { awk -v n="$2" -v text="$3" 'NR == n { $0 = text } 1' "$1" >.new; mv .new "$1"; }
edit() { change "$@"; save "Edit $*"; }
add() { echo "$2" >"$1"; save "Add $1"; }
take() { forge; git fetch -q "$TREE" HEAD; }
squash() { take; git merge -q --squash FETCH_HEAD; git commit -qm Squash; }
merge() { take; git merge -q --no-ff -m Merge FETCH_HEAD; }
pick() { take; git cherry-pick $(git rev-list --reverse --no-merges HEAD..FETCH_HEAD); }
publish() { git -C "$FORGE" push -q origin main; }
catch_up() { publish; task; git fetch -q; git "$@" origin/main; }
moved_on() { forge; edit c "${1:-1}" "moved on"; }
work() { task; edit a 5 first; edit b 5 second; }
"""


def begin(world):
    """Give the project three files of 40 lines, and the forge its clone."""
    script = """for name in a b c; do seq -f "$name %g" 40 >$name; done; git add -A; git commit -qm Files; git push -q
        git clone -q ../app.git ../forge"""
    world.sh(script, world.project)


def play(world, tree, script):
    world.run(
        "sh", "-ec", f"{_WORDS}\ntask\n{script}\npublish", env={"TREE": str(tree), "FORGE": str(world.root / "forge")}
    )
