"""The library's messages, reworded for a page, where there are controls and no flags.

The library names an option by its flag, and gives each fix that needs a flag a sentence of its own.
On a page that sentence points to the control for the flag, or is left out if there is none.
Whatever stands in quotation marks is left alone: it is a user's text, or a whole command to run.
"""

import re

from . import state

_QUOTED = r"""“[^”]*”|`[^`]*`|(?<!\w)'[^'\n]*'(?!\w)|(?<!\w)"[^"\n]*"(?!\w)"""
_SENTENCE = re.compile(rf"(?:{_QUOTED}|.)+?(?:(?<=[.?!])\s+|\n|\Z)", re.DOTALL)
_FLAG = re.compile(r"(?<![^\s(])--[a-z][a-z-]*")


def name_control(flag: str, label: str) -> None:
    """Say which of this page's controls does what ``flag`` does, before a message names it."""
    _controls()[flag] = label


def for_page(message: str) -> str:
    sentences = _SENTENCE.findall(message)
    reworded = "".join(_without_flags(sentence) for sentence in sentences).strip()
    return reworded or message


def _without_flags(sentence: str) -> str:
    flags = _FLAG.findall(re.sub(_QUOTED, "", sentence))
    if not flags:
        return sentence
    controls = _controls()
    labels = dict.fromkeys(f"“{controls[flag]}”" for flag in flags if flag in controls)
    return f"You can change that with {' or '.join(labels)}. " if labels else ""


def _controls() -> dict[str, str]:
    controls: dict[str, str] = state.memory().setdefault("controls", {})
    return controls
