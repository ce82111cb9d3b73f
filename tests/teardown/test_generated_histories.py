"""Seeded histories, in which the truth is known by construction. `HISTORIES=500` runs more of them."""

import os
import random

import pytest
from teardown import histories
from teardown.crew import reasons

# Far enough apart that git merges changes to any two.
PLACES = [(name, line) for name in "abc" for line in range(2, 40, 4)]


def generate(seed):
    """A script, and whether all of the task's work has landed by the end of it."""
    chance = random.Random(seed)
    free = chance.sample(PLACES, len(PLACES))

    def edits(fewest, most):
        return [free.pop() for _ in range(chance.randint(fewest, most))]

    def by(who, places):
        return [who, *(f"edit {name} {line} {who}-{chance.random()}" for name, line in places)]

    own = edits(2, 4)
    steps = [*by("task", own[:1]), *by("forge", edits(0, 2))]
    steps += chance.choice([[], ["catch_up rebase"], ["catch_up merge --no-edit"]])
    steps += [*by("task", own[1:]), *by("forge", edits(1, 2))]
    flaw = chance.choice([None, None, None, None, "never", "part", "more", "redo", "undo"])
    way = chance.choice(["squash", "squash", "pick", "merge"])
    steps += {"never": [], "part": ["take; git cherry-pick FETCH_HEAD"]}.get(flaw, [way])
    steps += by("forge", [*edits(0, 1), *chance.sample(own, chance.randint(0, 2))])
    steps += chance.choice([[], [], ["git mv a renamed; save Rename"], ["git rm -q b; save Delete"]])
    name, line = chance.choice(own)
    steps += {
        "more": by("task", edits(1, 1)),
        "redo": by("task", [(name, line)]),
        "undo": [f"task; edit {name} {line} '{name} {line}'"],
    }.get(flaw, [])
    return "\n".join(steps), flaw is None


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", 20))))
def test_the_verdict_is_the_truth(world, crew, seed):
    script, landed = generate(seed)
    histories.begin(world)
    histories.play(world, crew.acquire(), script)
    result = crew.try_teardown(check=True)
    assert (result["failed"], reasons(result)) == ((False, []) if landed else (True, ["unlanded-commits"])), script
