"""The library's messages, reworded for a page, where there are controls and no flags.

A message's first sentence gives the cause, and names no flag. A fix that needs a flag is a later
sentence of its own. On a page that sentence points to the control for the flag, or is left out if
there is none. Whatever stands in quotation marks is a user's text or a whole command, and stays.
"""

import re

from . import state

_QUOTED = r"""“[^“”]*”|(?<!\w)'[^'\n]*'(?!\w)|(?<!\w)"[^"\n]*"(?!\w)"""
_QUOTE_OR_END = re.compile(rf"{_QUOTED}|(?P<end>(?<=[.?!])\s+|\n)")
_FLAG = re.compile(r"(?<![^\s(`])--[a-z][a-z-]*")


def name_control(flag: str, label: str) -> None:
    """Say which of this page's controls does what ``flag`` does, before a message names it."""
    _controls()[flag] = label


def for_page(message: str) -> str:
    cause, *rest = _sentences(message)
    return (cause + "".join(_without_flags(sentence) for sentence in rest)).rstrip()


def _sentences(message: str) -> list[str]:
    ends = [found.end() for found in _QUOTE_OR_END.finditer(message) if found["end"]]
    return [message[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]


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
