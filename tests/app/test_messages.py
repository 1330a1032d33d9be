"""A message on a page names the page's controls, and no flags."""

import re

import pages
import pytest

from app.screens.information import page as information
from app.widgets import messages
from cap_core import CapError
from cap_core.base.notices import warn

FLAG = re.compile(r"(?<![\w-])--[a-z]")


def shown(monkeypatch, message, **controls):
    """What a page says when the library warns of this, and then refuses with it."""

    def show():
        for flag, label in controls.items():
            messages.name_control(f"--{flag}", label)
        warn(message)
        raise CapError(message)

    monkeypatch.setattr(information, "show", show)
    warning, error = pages.text(pages.run_page("information")).split("\n")
    assert warning == error
    return error


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "It has no such site. Leave --site out, to pool the residual stream.",
            "It has no such site. You can change that with “Where”.",
        ),
        ("Rows repeat. --by phrase joins them. Or edit them.", "Rows repeat. Or edit them."),
        ("It ran out. Stop others. Or try --dtype bfloat16.", "It ran out. Stop others."),
        ("It is blank. Use --template '{} [MASK]. Done'.", "It is blank."),
    ],
)
def test_a_fix_by_flag_points_to_the_control_or_is_left_out(monkeypatch, message, expected):
    assert shown(monkeypatch, message, site="Where") == expected


@pytest.mark.parametrize(
    "message",
    [
        "The phrase 'Stop. Use --site now' isn't in its sentence. Check it.",
        'The phrase "it\'s --site" is odd. Check it.',
        "It is missing. Run “cap-explorer data --model gpt2”.",
        "It reads well--site and all -- like that. Good.",
        "The file my --site list.csv is empty. Add rows.",
    ],
)
def test_users_text_and_whole_commands_stay_as_they_are(monkeypatch, message):
    assert shown(monkeypatch, message, site="Where") == message
