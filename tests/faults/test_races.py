import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.steering import body, spawn_deaf, wakes
from support.world import BOSUN


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return [future.result() for future in [pool.submit(call) for call in calls]]


def test_a_steer_that_races_a_teardown_is_salvaged_or_refused(world):
    spawn_deaf(world)
    tearing = world.start(BOSUN, "teardown", "t1")

    def keep_sending(sender):
        results = []
        while tearing.poll() is None:
            results.append(world.send("t1", f"{sender} {len(results)}", status=None))
        return [f"{sender} {number}" for number, result in enumerate(results) if not result["failed"]]

    delivered = [text for texts in at_once(*(lambda n=n: keep_sending(n) for n in range(4))) for text in texts]
    assert tearing.returncode == 0
    salvaged = [body(path).decode() for path in world.home.glob("data/.salvage/t1/*/inbox/*.msg")]
    assert sorted(salvaged) == sorted(delivered)
    assert list((world.home / "state").glob("*t1*")) == []


def test_of_two_spawns_and_of_two_teardowns_one_does_the_work(world):
    spawned = at_once(world.spawn, world.spawn, world.spawn)
    assert sum(action.endswith("start shell in tmux") for result in spawned for action in result["actions"]) == 1
    assert len(world.tmux("list-panes", "-a").splitlines()) == 1
    assert sorted(result["changed"] for result in at_once(*[lambda: world.bosun("teardown", "t1")] * 3)) == [0, 0, 1]
    assert len(world.bosun("purge")["held"]) == 1


@pytest.mark.parametrize("seed", range(2))
def test_an_acknowledgement_that_races_the_ladder_breaks_nothing(world, seed):
    spawn_deaf(world)
    inbox, chance = world.inbox(), random.Random(seed)
    for number in range(1, 41):
        (inbox / f"{number:03d}.msg").write_text("schema=fm-task-inbox.v1\n--\nhi")

    def acknowledge():
        for record in sorted(inbox.glob("*.msg")):
            time.sleep(chance.random() / 15)
            record.rename(inbox / "handled" / record.name)

    def climb():
        while list(inbox.glob("*.msg")):
            assert world.bosun("ring", "--no-watch", "--grace", "0", "--attempts", "0")["warnings"] == []

    at_once(acknowledge, climb, climb)
    named = [wake[4] for wake in wakes(world.home)]
    assert len(named) == len(set(named)) and not any("bookkeeping" in payload for payload in named)
    assert not world.bosun("ring", "--no-watch", "--grace", "0")["changed"]
