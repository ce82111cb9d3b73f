"""The screen readers, on captures of the real programs: the cursor's place, then `tmux capture-pane -p -e`."""

from pathlib import Path

import pytest
from ansible_collections.bosun.crew.plugins.module_utils._core import harnesses
from ansible_collections.bosun.crew.plugins.module_utils._core.backends.base import Screen
from ansible_collections.bosun.crew.plugins.module_utils._core.inbox import doorbell
from ansible_collections.bosun.crew.plugins.module_utils._core.text import without_styles

CAPTURES = Path(__file__).with_name("captures")
SCENES = {
    "fresh": ("idle", ""),
    "idle": ("idle", ""),
    "busy": ("working", ""),
    "draft": ("idle", "half a thought"),
    "busy-draft": ("working", "half a thought"),
    "lines": ("idle", "first line 1. Yes"),
    "shell-mode": ("idle", "! ls"),
    "doorbell": ("idle", doorbell.line(Path("/srv/crew/state/fix-login.inbox"))),
    "permission": ("waiting", None),
    "picker": ("waiting", None),
    "trust": ("waiting", None),
}


def captured(name):
    cursor, _, text = (CAPTURES / f"{name}.txt").read_text().partition("\n")
    return Screen(text, tuple(map(int, cursor.split())))


def unwrapped(text):
    return text and "".join(text.split())


@pytest.mark.parametrize("styled", [True, False], ids=["tmux", "no-styles-or-cursor"])
@pytest.mark.parametrize("name", sorted(path.stem for path in CAPTURES.iterdir()))
def test_a_capture_is_read_as_what_it_shows(name, styled):
    program, _, scene = name.partition("-")
    screen, (state, draft) = captured(name), SCENES[scene.removesuffix("-unruled")]

    reading = harnesses.named(program).read_screen(screen if styled else Screen(without_styles(screen.text)))

    assert (reading.state, unwrapped(reading.draft)) == (state, unwrapped(draft))


def test_a_dialog_that_the_conversation_quotes_is_no_dialog(harness):
    quoted = without_styles(captured(f"{harness}-permission").text)
    screen = Screen(quoted + without_styles(captured(f"{harness}-idle").text))

    assert harnesses.named(harness).read_screen(screen)[:2] == ("idle", "")


def test_a_blank_screen_is_unknown(harness):
    assert harnesses.named(harness).read_screen(Screen("\n" * 30, (0, 0)))[:2] == ("unknown", None)
