"""The readings of a phrase that are worth writing out: those that hold for several layers."""

from collections.abc import Iterable
from typing import NamedTuple

from cap_core.figures.style import PROTOCOL_COLOURS, translucent
from cap_core.inside.results import Meaning

from .markup import Html, tag

RULE = "A reading is written where it holds for two layers or more, the longest held first."
_MOST_IN_A_ROW = 3


class Held(NamedTuple):
    text: str
    first: int
    last: int


def held_readings(meaning: Meaning, until: int) -> list[Held]:
    """Those that hold for two or more of the layers before ``until``, the longest first."""
    runs = [Held(text, first, min(last, until - 1)) for text, first, last in meaning.runs() if text]
    held = [run for run in runs if run.last > run.first]
    return sorted(held, key=lambda run: run.first - run.last)


def reading_rows(meanings: Iterable[tuple[str, Meaning]]) -> Html:
    """A row for each name and meaning, with its longest-held readings in the order of depth."""
    rows = [(tag("dt", name), tag("dd", _readings(meaning))) for name, meaning in meanings]
    return tag("dl", *rows, cls="readings")


def _readings(meaning: Meaning) -> list[Html]:
    longest = held_readings(meaning, meaning.n_layers)[:_MOST_IN_A_ROW]
    if not longest:
        is_read = any(reading.trusted_text for reading in meaning.layers)
        return [tag("i", "no steady reading" if is_read else "no reading")]
    layers_of: dict[str, list[str]] = {}
    for text, first, last in sorted(longest, key=lambda run: run.first):
        layers_of.setdefault(text, []).append(f"{first}–{last}")
    tint = f"background:{translucent(PROTOCOL_COLOURS[meaning.protocol], 0.2)}"
    return [
        tag(
            "span",
            tag("b", text, translate="no"),
            " ",
            tag("small", f"layers {', '.join(layers)}"),
            style=tint,
        )
        for text, layers in layers_of.items()
    ]
