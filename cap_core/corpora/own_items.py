"""A user's own prompts and targets, with any spans, parses and tags."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from cap_core.base.errors import CapError
from cap_core.base.tables.reading import TableFile, read_table
from cap_core.corpora.items import Item
from cap_core.text.prompts import check_prompt, check_unicode
from cap_core.text.tokens import Span

NEEDED, OPTIONAL = ("prompt", "target"), ("spans", "parse", "tags", "tag")

_RANGE = re.compile(r"(\d{1,9})\s*[:\-–]\s*(\d{1,9})")
_RANGES = re.compile(rf"{_RANGE.pattern}(?:(?:\s*[,;|]\s*|\s+){_RANGE.pattern})*")
_WORD_CHARACTER = re.compile(r"\w")


def read_items(file: TableFile, needed: Sequence[str] = ()) -> list[Item]:
    """Items keyed by their order in the file, which titles and empty rows do not change.

    The columns ``spans`` and ``parse`` are read only if they are ``needed``.
    """
    return list(iter_items(file, needed))


def iter_items(file: TableFile, needed: Sequence[str] = ()) -> Iterator[Item]:
    """The same, for a caller that may stop early."""
    key, columns = 0, [*NEEDED, *needed]
    table = read_table(file, columns, [role for role in OPTIONAL if role not in needed])
    for key, (number, cells) in enumerate(table.records([*columns, "tags", "tag"], NEEDED), 1):
        try:
            yield _item(str(key), cells)
        except CapError as error:
            raise table.error(number, error) from None
    if not key:
        raise CapError(f"{file.name} has no items. Add rows with a prompt and a target.")


def _item(key: str, cells: dict[str, str]) -> Item:
    prompt, target = cells["prompt"].lstrip().rstrip(" \t"), cells["target"].strip()
    # Space at both ends of a cell is padding, which says nothing about the joint.
    before, after = (cells[role] for role in NEEDED)
    spaced = before[-1:] == " " != before[:1] or after[:1] == " " != after[-1:]
    check_prompt(prompt)
    if not target:
        raise CapError("The target is empty. Fill it in, or delete the row.")
    tags = [str(tag) for tag in _listed(cells["tags"] or cells["tag"], r"[,;|]")]
    if cells.get("parse") == "":
        raise CapError("The parse is empty. Fill it in, or choose a parser.")
    brackets = cells.get("parse", "")
    for what, text in (("target", target), ("tags", "".join(tags)), ("parse", brackets)):
        check_unicode(what, text)
    spans = _spans(prompt, cells.get("spans", ""))
    tagged = tuple(sorted(set(tags)))
    return Item(key, prompt, target, spans=spans, brackets=brackets, tags=tagged, spaced=spaced)


def _listed(cell: str, separators: str) -> list[object]:
    """A JSON list, or the parts between separators."""
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            return list(json.loads(cell))
    return [part.strip() for part in re.split(separators, cell) if part.strip()]


def _spans(prompt: str, cell: str) -> tuple[Span, ...]:
    """From ``red herring | New York``, ``0:11, 15:23`` or a JSON list of either kind."""
    parts = _listed(cell, r"\|")
    if len(parts) == 2 and all(str(part).isdigit() and str(part) not in prompt for part in parts):
        parts = [parts]
    elif _RANGES.fullmatch(cell) and cell not in prompt:
        parts = [[int(start), int(end)] for start, end in _RANGE.findall(cell)]
    spans, taken = [], bytearray(len(prompt))
    for part in parts:
        start, end = _span(prompt, part)
        if any(taken[start:end]):
            raise CapError("Two spans overlap. Give each character to one span at most.")
        taken[start:end] = b"\1" * (end - start)
        spans.append((start, end))
    return tuple(sorted(spans))


def _span(prompt: str, part: object) -> Span:
    match part:
        case [first, second] if ends := _RANGE.fullmatch(f"{first}:{second}"):
            start, end = map(int, ends.groups())
            if start < end <= len(prompt):
                _check_aim(prompt, start, end)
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
                "between spans."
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


def _check_aim(prompt: str, start: int, end: int) -> None:
    """Counting from 1, or from a space before the prompt, would quietly pool the next word too."""
    text = prompt[start:end]
    cuts_a_word = any(
        0 < at < len(prompt) and prompt[at - 1 : at + 1].isalpha() for at in (start, end)
    )
    if text[-1].isspace() or (cuts_a_word and len(text.split()) > 1):
        raise CapError(
            f"The span {start}:{end} is {text[:40]!r}, which looks miscounted. The prompt's first "
            "letter is 0, and the end is left out. Or give the span's text."
        )
