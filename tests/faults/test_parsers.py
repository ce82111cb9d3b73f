"""Each parser takes any input without a crash, and reads back what its writer wrote."""

import shlex
from contextlib import suppress

import pytest
from ansible_collections.bosun.crew.plugins.module_utils._core import text
from ansible_collections.bosun.crew.plugins.module_utils._core.errors import CrewError
from ansible_collections.bosun.crew.plugins.module_utils._core.home import brief, ledger, record, registry
from ansible_collections.bosun.crew.plugins.module_utils._core.home.layout import Home, valid_id
from ansible_collections.bosun.crew.plugins.module_utils._core.home.wakes import Queue
from ansible_collections.bosun.crew.plugins.module_utils._core.host import files
from ansible_collections.bosun.crew.plugins.module_utils._core.inbox import doorbell, replies
from ansible_collections.bosun.crew.plugins.module_utils._core.inbox.ladder import Ladder, Pace
from ansible_collections.bosun.crew.plugins.module_utils._core.inbox.records import Inbox
from hypothesis import given
from hypothesis import strategies as st

PIECES = [*"\n\r\t =:;()[]'\"$\\\x1b\x00\ufeff\u2028é²", "--", "key=", "window", "001.msg", "corr=", "done", "9" * 30]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)
BYTES = TEXT.map(str.encode) | st.binary()
LINE = TEXT.map(text.one_line)
WORD = st.from_regex(r"[A-Za-z0-9_-]{1,30}", fullmatch=True)


@pytest.fixture(scope="module")
def new_task(tmp_path_factory):
    def make():
        home = Home(tmp_path_factory.mktemp("home"))
        home.create()
        Inbox(home.task("t1").inbox).create()
        return home.task("t1")

    return make


@given(BYTES)
def test_any_bytes_are_read_or_refused_by_name(new_task, content):
    task = new_task()
    home, inbox = task.home, Inbox(task.inbox)
    names = ("001.msg", ".ring-state", ".escalated", ".announced")
    for path in (task.meta, task.acquired, task.status, home.data / "secondmates.md"):
        path.write_bytes(content)
    for path in (*(task.inbox / name for name in names), home.state / ".wake-queue", home.state / ".wake-queue.seq"):
        path.write_bytes(content)
    assert Ladder(inbox).position(Pace()).oldest == "001.msg"
    assert all(entry.line for entry in ledger.read(task.status))
    assert registry.Registry(home).find("t1") is None
    Queue(home).append("stale", "key", "payload")
    assert Queue(home).read()[-1].payload == "payload"
    for read in (lambda: record.load(task), lambda: files.read_json(task.acquired)):
        with pytest.raises(CrewError, match=r"t1\."):
            read()


@given(st.dictionaries(WORD, TEXT))
def test_a_record_is_read_back_or_refused(values):
    with suppress(CrewError):
        assert dict(record.pairs(record.render(values))) == values


@given(BYTES, LINE)
def test_a_steer_is_read_back(new_task, content, message_id):
    inbox = Inbox(new_task().inbox)
    inbox.deliver("001.msg", message_id, content, 0)
    assert inbox.body("001.msg") == content and inbox.receipt(message_id).matches(content)


@given(WORD, TEXT, TEXT)
def test_an_answer_closes_its_own_key_on_one_line(key, question, answer):
    closing = ledger.resolution(key, answer * 30)
    entries = [ledger.parse(f"blocked [key={key}]: {question}"), ledger.parse("blocked [key=.other]: ?")]
    assert list(ledger.open_decisions([*entries, ledger.parse(closing)])) == [".other"]
    assert closing.splitlines() == [closing] and len(closing) <= 220


@given(TEXT, TEXT)
def test_a_wake_stays_one_row(new_task, key, payload):
    queue = Queue(new_task().home)
    queue.append("stale", key, payload)
    assert [wake[3:] for wake in queue.read()] == [(text.one_line(key), text.one_line(payload))]


@given(WORD, LINE, LINE, st.sampled_from(["", "host"]))
def test_a_registry_line_is_read_back(task_id, summary, scope, host):
    entry = registry.Entry(task_id, summary, "/a (b)", scope, "x, y", "2020-01-01", host, host and "/root")
    assert registry.parse(f"\ufeff {entry}\r") == entry


@given(BYTES)
def test_a_marker_is_never_doubled(content):
    once = replies.marked(content, "0123456789abcdef")
    assert replies.marked(once, "0123456789abcdef") == once and once.endswith(content)


@given(TEXT)
def test_the_doorbell_quotes_any_path(name):
    assert shlex.split(doorbell.line(name))[5] == f"{name}/*.msg"


@given(TEXT | WORD)
def test_a_valid_id_is_safe_in_a_path_and_a_shell(name):
    with suppress(CrewError):
        assert shlex.quote(valid_id(name)) == name and name[0] not in ".-" and "/" not in name


@given(BYTES)
def test_printable_text_has_nothing_for_a_terminal_to_act_on(content):
    shown = text.printable(content.decode(errors="surrogateescape")).encode().decode()
    assert not any((ord(char) < 32 and char not in "\n\t") or 127 <= ord(char) < 160 for char in shown)


@given(
    st.lists(st.sampled_from(["café <slug>", "shell", "a  b"]), min_size=1),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from(["", " ", "\t "]),
    st.integers(0, 2),
)
def test_a_handwritten_file_is_the_same_however_it_was_saved(new_task, lines, line_end, encoding, stray, blanks):
    task = new_task()
    path = task.home.config / "setting"
    path.write_bytes(
        (line_end * blanks + line_end.join(stray + line + stray for line in lines) + line_end * blanks).encode(encoding)
    )
    assert files.read_lines(path) == lines
    path.write_bytes(line_end.join(lines).encode(encoding))
    assert brief.instructions(path) == "\n".join(lines)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_in_another_encoding_is_refused_by_name(new_task, encoding):
    home = new_task().home
    (home.config / "backend").write_bytes("café".encode(encoding))
    with pytest.raises(CrewError, match=r"config/backend is not UTF-8"):
        home.setting("backend")
