"""What a person types into one box: phrases, phrases with their sentences, or running text."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from cap_core.literalness.scored import Asked
from cap_core.literalness.sentences import sentence_spans
from cap_core.literalness.uses import BRACKETS, without_brackets
from cap_core.text.phrase_words import plain_form, words_of
from cap_core.text.prompts import check_prompt

Mode = Literal["auto", "phrases", "text"]
"""Whether each line's form says what it is, or none is running text, or all are."""
Kind = Literal["phrase", "list", "tab", "brackets", "text"]

_BULLET = re.compile(r"^(?:[-*•–]|\d{1,3}[.)])\s+")
_CLOSED = re.compile(r"[.!?…][\"'”’)]*(?:\[\w+\])*$")
_SHORTEST_SENTENCE, _SHORTEST_WRAPPED, _LONGEST_LISTED, _LONGEST_PHRASE = 4, 6, 6, 15
"""In words."""


class TypedLine(NamedTuple):
    """How one line was understood, or the lines of one paragraph of running text."""

    first_line: int
    last_line: int
    kind: Kind
    text: str
    asked: tuple[Asked, ...] = ()
    """Empty for running text, whose phrases the model has yet to find."""


def read_lines(typed: str, mode: Mode = "auto") -> list[TypedLine]:
    check_prompt(typed, "text")
    lines = [line.strip() for line in typed.splitlines()]
    is_only_line = sum(map(bool, lines)) == 1
    readings: list[TypedLine] = []
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        reading = _read(number, line, mode, is_only_line)
        while readings and mode != "phrases" and _goes_on(readings[-1], reading):
            before = readings.pop()
            reading = TypedLine(before.first_line, number, "text", f"{before.text} {reading.text}")
        readings.append(reading)
    return readings


def _read(number: int, line: str, mode: Mode, is_only_line: bool) -> TypedLine:
    def read_as(kind: Kind, *asked: Asked) -> TypedLine:
        return TypedLine(number, number, kind, line, asked)

    if mode == "text":
        return read_as("text")
    bare = _BULLET.sub("", line)
    phrase, _, sentence = (cell.strip() for cell in bare.partition("\t"))
    if sentence:
        return read_as("tab", (phrase, (" ".join(sentence.split()),)))
    if marked := list(_marked(bare)):
        return read_as("brackets", *marked)
    if mode == "auto" and (listed := _listed(bare, is_only_line)):
        return read_as("list", *((each, ()) for each in listed))
    if mode == "auto" and _is_running_text(bare):
        return read_as("text")
    return read_as("phrase", (bare, ()))


def _marked(line: str) -> Iterator[Asked]:
    """Each bracketed phrase, in the line with only its own brackets. [sic] is not a phrase."""
    marks = [found for found in BRACKETS.finditer(line) if len(words_of(found[1])) > 1]
    for mark in marks:
        others = [other.span() for other in marks if other is not mark]
        yield mark[1].strip(), (without_brackets(line, others)[0],)


def _listed(line: str, is_only_line: bool) -> list[str]:
    """Among other lines, “easy come, easy go” is one phrase, so a list there needs three."""
    pieces = [piece.strip() for piece in re.split("[,;]", line) if piece.strip()]
    sizes = [len(words_of(piece)) for piece in pieces]
    is_list = (
        len(pieces) >= (2 if is_only_line else 3)
        and max(sizes) <= _LONGEST_LISTED
        and sum(size > 1 for size in sizes) > len(pieces) / 2
        and not _has_sentence_end(line)
    )
    return pieces if is_list else []


def _is_running_text(line: str) -> bool:
    n_words = len(words_of(line))
    return n_words > _LONGEST_PHRASE or (n_words >= _SHORTEST_SENTENCE and _has_sentence_end(line))


def _has_sentence_end(line: str) -> bool:
    spelled = plain_form(line) if line.endswith(("sb.", "sth.")) else line
    return bool(_CLOSED.search(spelled)) or len(sentence_spans(spelled)) > 1


def _goes_on(before: TypedLine, after: TypedLine) -> bool:
    """Whether only wrapping parts the two, as in text that was copied from a PDF."""
    if before.last_line + 1 != after.first_line or _CLOSED.search(before.text):
        return False
    if before.kind in ("tab", "brackets") or after.kind in ("tab", "brackets"):
        return False
    ends_sentence = after.kind == "text" or (
        after.text[0].islower() and _has_sentence_end(after.text)
    )
    is_long = len(before.text.split()) >= _SHORTEST_WRAPPED
    return before.kind == "text" or (is_long and ends_sentence)
