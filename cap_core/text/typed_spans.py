"""Spans as people type them: the words themselves, or ranges."""

import json
import re
from contextlib import suppress

from cap_core.base.errors import CapError
from cap_core.text.tokens import Span

_RANGE = re.compile(r"(\d{1,9})\s*[:\-–]\s*(\d{1,9})")
_RANGES = re.compile(rf"{_RANGE.pattern}(?:(?:\s*[,;|]\s*|\s+){_RANGE.pattern})*")
_WORD_CHARACTER = re.compile(r"\w")
_PART = re.compile(r"""(?:"([^"]+)"|“([^”]+)”|'([^']+)'|(\d{1,9}):(\d{1,9}))(?:[\s,|]+|\Z)""")


def words_and_ranges(text: str) -> list[str | list[int]]:
    """From ``0:3,5:7``, ``red herring | New York`` or ``"red herring",5:7``."""
    if re.fullmatch(r"[-+\d\s,:]*", text) and (":" in text or not text.strip()):
        try:
            return [[int(n) for n in part.split(":")] for part in text.split(",") if part.strip()]
        except ValueError:
            raise CapError(
                f"Cannot read the spans {text!r}. Write ranges such as 0:3,5:7."
            ) from None
    if _PART.sub("", text.strip()):
        return [part.strip() for part in text.split("|") if part.strip()]
    return [
        "".join(quoted) or [int(start), int(end)]
        for *quoted, start, end in _PART.findall(text.strip())
    ]


def listed_in(cell: str, separators: str) -> list[object]:
    """A JSON list, or the parts between separators."""
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            return list(json.loads(cell))
    return [part.strip() for part in re.split(separators, cell) if part.strip()]


def spans_in(prompt: str, cell: str) -> tuple[Span, ...]:
    """From ``red herring | New York``, ``0:11, 15:23`` or a JSON list of either kind."""
    parts = listed_in(cell, r"\|")
    if len(parts) == 2 and all(str(part).isdigit() and str(part) not in prompt for part in parts):
        parts = [parts]
    elif _RANGES.fullmatch(cell) and cell not in prompt:
        parts = [[int(start), int(end)] for start, end in _RANGE.findall(cell)]
    spans, taken = [], bytearray(len(prompt))
    for part in parts:
        start, end = find_span(prompt, part)
        if any(taken[start:end]):
            raise CapError("Two spans overlap. Give each character to one span at most.")
        taken[start:end] = b"\1" * (end - start)
        spans.append((start, end))
    return tuple(sorted(spans))


def find_span(prompt: str, part: object) -> Span:
    match part:
        case [first, second] if ends := _RANGE.fullmatch(f"{first}:{second}"):
            start, end = map(int, ends.groups())
            if start < end <= len(prompt):
                _check_counting(prompt, start, end)
                return start, end
        case str(text) if text.strip():
            found = _places(prompt, text)
            if len(found) == 1:
                return found[0]
            if found:
                raise CapError(
                    f"The span {text[:40]!r} is in the prompt {len(found)} times. "
                    f"Give its characters instead, such as {found[0][0]}:{found[0][1]}."
                )
            raise CapError(
                f"The span {text[:40]!r} is not in the prompt. Copy it exactly, and put | "
                "between spans; or give its characters, such as 0:3."
            )
    raise CapError(
        f"The span {str(part)[:40]} is not a range of the prompt's characters. "
        f"It needs 0 ≤ start < end ≤ {len(prompt)}."
    )


def _places(prompt: str, text: str) -> list[Span]:
    """Where the text stands as whole words or, if nowhere, as part of some. Places may overlap."""
    found, start = [], -1
    while (start := prompt.find(text, start + 1)) >= 0:
        found.append((start, start + len(text)))
    whole = [
        (start, end)
        for start, end in found
        if not _WORD_CHARACTER.search(prompt[start - 1 : start] + prompt[end : end + 1])
    ]
    return whole or found


def _check_counting(prompt: str, start: int, end: int) -> None:
    """Refuse a range that looks counted from 1, which would quietly pool the next word too."""
    text = prompt[start:end]
    cuts_a_word = any(
        0 < at < len(prompt) and prompt[at - 1 : at + 1].isalpha() for at in (start, end)
    )
    if text[-1].isspace() or (cuts_a_word and len(text.split()) > 1):
        raise CapError(
            f"The span {start}:{end} is {text[:40]!r}, which looks miscounted. The prompt's first "
            "letter is 0, and the end is left out. Or give the span's text."
        )
