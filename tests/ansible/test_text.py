"""A user's or an agent's text stays text, and stays private."""

import pytest
from support.playbooks import module, play, playbook, role, text

BODIES = [
    "trailing\n\n\n",
    "one\r\ntwo\r\n",
    "{{ 1 + 1 }} {% raw %} {# c #}",
    "007",
    "true",
    '{"a": [1]}',
    "above\n--\nbelow",
    "  caf\u00e9 \U0001f680 $HOME ~ \\n ",
]
ANY_BYTES = bytes(range(256)) + b"{{ x }}\n\n"
AS_MODULE = {"environment": {"ANY": "variable"}}


def bodies(world):
    return [path.read_bytes().partition(b"\n--\n")[2] for path in sorted(world.inbox().glob("*.msg"))]


@pytest.fixture
def crew(world):
    world.spawn("t1", "--command", "sleep 600")
    (world.root / "bytes").write_bytes(ANY_BYTES)
    return world


@pytest.mark.parametrize("keywords", [{}, AS_MODULE], ids=["in-process", "module"])
def test_bodies_are_exact_through_the_module(crew, keywords):
    sources = [*({"message": f"{{{{ bodies[{n}] }}}}"} for n in range(len(BODIES))), {"src": "bytes"}]
    tasks = [module("inbox_enqueue", None, keywords, task="t1", message_id=n, **s) for n, s in enumerate(sources)]
    play(crew, tasks, bodies=[*map(text, BODIES)])
    assert bodies(crew) == [*map(str.encode, BODIES), ANY_BYTES]


def test_bodies_are_exact_through_the_role_and_templated_once(crew):
    messages = [*(f"{{{{ bodies[{n}] }}}}" for n in range(len(BODIES))), "{{ '{{ 2 }}' }} and {{ 1 + 2 }}\n"]
    tasks = [role("steer", crew_message=message, crew_message_id=str(n)) for n, message in enumerate(messages)]
    play(crew, tasks, bodies=[*map(text, BODIES)], crew_task="t1", crew_watch=False)
    assert bodies(crew) == [*map(str.encode, BODIES), b"{{ 2 }} and 3\n"]


def test_bodies_are_exact_through_the_playbook(crew):
    task = {"crew_task": "t1", "crew_watch": False}
    playbook(crew, "steer", crew_message=text("".join(BODIES) + "\n"), crew_message_id="inline", **task)
    playbook(crew, "steer", "-e", "crew_message=007 crew_message_id=number", **task)
    playbook(crew, "steer", crew_message_file="bytes", crew_message_id="file", **task)
    assert bodies(crew) == ["".join(BODIES).encode() + b"\n", b"007", ANY_BYTES]


def test_a_message_that_ansible_cut_is_refused_with_the_right_form(crew):
    run = playbook(crew, "steer", "-e", "crew_message=two words", status=2, crew_task="t1", crew_message_id="m")
    assert """-e '{"crew_message": "two words"}'""" in run.result("inbox_enqueue")["hint"]
    assert bodies(crew) == []


def test_what_is_not_one_message_is_refused(crew):
    cases = [
        ({"task": "t1", "message": 7}, "not-text"),
        ({"tasks": [{"id": "t1", "message": {"a": 1}}]}, "not-text"),
        ({"task": "t1", "message": " \n"}, "empty-message"),
        ({"task": "t1", "message": "a", "src": "bytes"}, "invalid-arguments"),
        ({"task": "t1", "src": "/dev/zero"}, "file-too-large"),
        ({"task": "t1", "message": "{{ 'x' * (2 ** 24 + 1) }}"}, "message-too-large"),
    ]
    tasks = [module("inbox_enqueue", None, {"ignore_errors": True}, message_id="m", **given) for given, _ in cases]
    assert [result["reason"] for result in play(crew, tasks).results()] == [reason for _, reason in cases]
    assert bodies(crew) == []


@pytest.mark.parametrize("keywords", [{}, AS_MODULE], ids=["in-process", "module"])
def test_an_agents_text_is_never_templated(crew, keywords):
    line = "working: {{ lookup('pipe', 'touch templated') }}"
    (crew.home / "state/t1.status").write_text(f"{line}\n")
    assert line in play(crew, [role("status", keywords)]).summary[0]
    assert not (crew.root / "templated").exists()


def test_bodies_and_secrets_reach_neither_the_output_nor_syslog(crew):
    # Modules import this in place of the real one, and find no journal to prefer to it.
    (crew.root / "spy").mkdir()
    (crew.root / "spy/syslog.py").write_text(
        "LOG_USER = LOG_INFO = 0\n"
        "def openlog(*_): pass\n"
        f"def syslog(_, line): print(line, file=open({str(crew.root / 'syslog')!r}, 'a'))\n"
    )
    spying = {"environment": {"PYTHONPATH": str(crew.root / "spy")}}
    tasks = [{"ansible.builtin.ping": {"data": "the spy works"}, **spying}]
    for number, keywords in enumerate(({}, spying)):
        tasks += [
            module("inbox_enqueue", None, keywords, task="t1", message="{{ secret }}", message_id=number),
            module("agent_launch", None, keywords, task="t1", env={"KEY": "{{ secret }}"}, watch=False),
        ]
    run = play(crew, tasks, "-vvv", "--diff", secret="swordfish")
    logged = (crew.root / "syslog").read_text()
    assert "the spy works" in logged
    assert "swordfish" not in logged + run.output + str(run.events)


def test_a_message_that_was_cut_at_an_assignment_is_refused(world):
    run = playbook(world, "steer", "-e", "crew_message=export DEBUG=1", status=2, crew_task="t1", crew_message_id="m")
    assert "cut-variable" in run.output


def test_a_command_beats_the_inventorys_harness_and_a_number_is_no_message_id(world):
    task = {"crew_task": "t1", "crew_project": world.project, "crew_watch": False}
    playbook(world, "spawn", crew_harness="claude", crew_command="sleep 600", **task)
    entries = [{"id": "t1", "message": "hi", "message_id": 7}]
    assert "invalid-message-id" in playbook(world, "steer", status=2, crew_tasks=entries, crew_message_id="m").output
