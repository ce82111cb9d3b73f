import pytest
from support.steering import spawn_deaf, waiting


@pytest.fixture
def ledger(world):
    spawn_deaf(world)
    path = world.home / "state" / "t1.status"
    path.write_text("needs-decision [key=db]: which?\r\nblocked: [key=api] no token\nworking: on something else")
    return path


def test_a_steer_closes_its_keys_once(world, ledger):
    arguments = ("use\n\x1bpostgres", "--resolve-key", "db", "--resolve-key", "api", "--message-id", "m")
    before = ledger.read_bytes()
    assert "t1: resolve db" in world.send("t1", *arguments, "--check")["actions"]
    assert ledger.read_bytes() == before
    world.send("t1", *arguments)
    closing = b"\nresolved [key=db]: answered: use postgres\nresolved [key=api]: answered: use postgres\n"
    assert ledger.read_bytes() == before + closing
    # The same key, asked again, is a new question that the old steer does not answer.
    ledger.write_bytes(before + closing + b"needs-decision [key=db]: and now?\n")
    assert not world.send("t1", *arguments)["changed"]
    assert [each["note"] for each in world.bosun("status", "t1")["decisions"]] == ["and now?"]


def test_a_key_that_is_not_open_stops_the_send(world, ledger):
    failed = world.send("t1", "yes", "--resolve-key", "db", "--resolve-key", "dv", status=1)
    assert failed["reason"] == "unknown-decision" and "db, api" in failed["msg"]
    assert waiting(world.inbox()) == [] and "resolved" not in ledger.read_text()


def test_a_long_answer_is_cut(world, ledger):
    world.send("t1", "x" * 500, "--resolve-key", "db")
    line = ledger.read_text().splitlines()[-1]
    assert len(line) == 220 and line.endswith("x [truncated]")


def test_a_captain_hold_is_answered_and_a_failure_says_not_to_resend(world, ledger):
    world.program(
        "tasks-axi", '[ "$2" = t1-decision-ship ] && [ ! -s answers ] && printf "hold_kind: captain\\nstate: held\\n"'
    )
    arguments = ("go\nahead", "--resolve-key", "ship", "--message-id", "m")
    failed = world.send("t1", *arguments, status=1)
    assert (failed["reason"], failed["delivered"]) == ("decision-not-closed", True)
    assert "do not resend" in failed["msg"] and "fm-captain-hold.sh answers" in failed["msg"]

    script = world.home / "bin" / "fm-captain-hold.sh"
    script.parent.mkdir()
    script.write_text("#!/bin/sh\ncat >> answers\n")
    script.chmod(0o755)
    world.send("t1", *arguments)
    assert not world.send("t1", *arguments)["changed"]
    assert (world.home / "answers").read_text() == "t1-decision-ship\tgo ahead\t\n"
    assert waiting(world.inbox()) == ["001.msg"]


def test_a_replay_closes_a_key_that_was_open_when_it_was_first_sent(world, ledger):
    world.send("t1", "postgres", "--message-id", "m")
    assert world.send("t1", "postgres", "--message-id", "m", "--resolve-key", "db")["actions"] == ["t1: resolve db"]
