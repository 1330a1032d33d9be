"""A message on a page names the page's controls, and no flags."""

import ast
import re
from pathlib import Path

import pages
import pytest

import cap_core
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


def library_messages():
    """The place and the wording of each message that is written out where it is raised or told."""
    root = Path(cap_core.__file__).parent
    for file in sorted(root.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            called = getattr(getattr(node, "func", None), "id", "")
            if re.fullmatch(r"\w+Error|warn|note", called) and node.args:
                parts = getattr(node.args[0], "values", node.args[:1])
                text = "".join(str(p.value) if isinstance(p, ast.Constant) else "X" for p in parts)
                yield f"{file.relative_to(root)}:{node.lineno}", text


def test_every_message_of_the_library_gives_its_cause_without_a_flag():
    found = dict(library_messages())
    assert sum(bool(FLAG.search(text)) for text in found.values()) > 20
    left = {place: re.sub("“.*?”", "", messages.for_page(text)) for place, text in found.items()}
    assert {place: text for place, text in left.items() if FLAG.search(text)} == {}
