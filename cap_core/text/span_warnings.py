"""Warnings about spans whose pooling may break an answer for a reason other than meaning."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cap_core.base.notices import warn
from cap_core.text.tokens import Span, Tokens

FEWEST_RIGHT = 20
"""With fewer right answers, a 95% interval can be wider than 40 points."""

POSITION_0 = (
    "holds position 0",
    "Most models keep an outsized vector there, which swamps the span, so answers may break for "
    "that reason alone. Put a word first.",
)
LAST_TOKEN = (
    "ends the prompt",
    "The answer is read at the last token, so pooling it can break answers at any layer. Let the "
    "prompt go on after the span, or compare with keeping only the span's last token.",
)
COPYING = (
    "contains the answer",
    "The model may be copying it, and then pooling tests copying, not meaning. Look "
    "separately at the items whose answer is not in the prompt.",
)


class Case(NamedTuple):
    tokens: Tokens
    spans: Sequence[Span]
    answer: str


def warn_of_pitfalls(
    cases: Sequence[Case],
    can_start: bool,
    among: str = "items",
    what: str = "span",
    quoted: bool = True,
) -> None:
    """Warn once of each pitfall that any of the cases has.

    Args:
        can_start: Whether the model has a start token that could be put first.
        quoted: Whether to show a span. A corpus's text is not shown, as warnings are stored.
    """
    found = [pitfalls_of(case) for case in cases]
    for pitfall in (POSITION_0, LAST_TOKEN, COPYING):
        if texts := [own[pitfall] for own in found if pitfall in own]:
            problem, why = pitfall
            if pitfall == POSITION_0 and can_start:
                why += " Or add --start-token on."
            where = f"In {len(texts):,} of {len(cases):,} {among}, a" if len(cases) > 1 else "A"
            example = f" ({texts[0][:40]!r})" if quoted else ""
            warn(f"{where} pooled {what} {problem}{example}. {why}")


def pitfalls_of(case: Case) -> dict[tuple[str, str], str]:
    """The pitfalls that the case has, each with the text of a span that has it."""
    found: dict[tuple[str, str], str] = {}
    pieces, answer = case.tokens.pieces(), re.escape(case.answer.strip())
    # A very short answer counts only as a whole word, since most words contain one by chance.
    copied = re.compile(answer if len(answer) > 3 else rf"(?<![^\W_]){answer}(?![^\W_])", re.I)
    for start, end in (span for span in case.spans if span[1] - span[0] > 1):
        text = "".join(pieces[start:end]).strip()
        has = {
            # An encoder, such as T5's, keeps any outsized vector at its end token instead.
            POSITION_0: start == 0 and not case.tokens.end_tokens,
            LAST_TOKEN: end == len(pieces),
            COPYING: answer and copied.search(text),
        }
        found |= {pitfall: text for pitfall, holds in has.items() if holds}
    return found
