"""The spans that are pooled in a window of running text."""

import random
import re
from dataclasses import replace
from itertools import accumulate

from cap_core.pooling.running_text.options import TextSettings
from cap_core.text.boundaries import word_starts
from cap_core.text.segment import RANDOM_LEVELS
from cap_core.text.tokens import Span, Tokens, spans_from_ends
from cap_core.text.tree import Parse

_SHUFFLED_FROM = {control: level for level, control in RANDOM_LEVELS.items()}
_LAYOUT = re.compile(r"\s{2,}|[^\S ]")
"""Line breaks, tabs and indentation: any white space but the one space between two words."""


def window_spans(
    tokens: Tokens, level: str, settings: TextSettings, parse: Parse = ()
) -> tuple[Span, ...]:
    """Token ranges that tile the window. Position 0 stands alone, with or without a start token."""
    segmenter = settings.segmenter(_SHUFFLED_FROM.get(level, level))
    if segmenter.needs_parse:
        spans = replace(segmenter, join_last_token=True).spans(tokens, parse)
    else:
        spans = tokens.group(word_starts(tokens.text))
    spans = spans_from_ends(sorted({1} | _ends_without_layout(tokens, spans)))
    if level not in _SHUFFLED_FROM:
        return spans
    sizes = [end - start for start, end in spans]
    n_fixed = max(1, len(tokens.start_tokens))
    generator = random.Random(f"{settings.seed}:{tokens.text}")
    shuffled = generator.sample(sizes[n_fixed:], len(sizes) - n_fixed)
    return spans_from_ends(accumulate(sizes[:n_fixed] + shuffled))


def _ends_without_layout(tokens: Tokens, spans: tuple[Span, ...]) -> set[int]:
    """Layout that begins a span is set apart, or every wrapped line would add a word to pool."""
    pieces = tokens.pieces()
    layout = {
        at for run in _LAYOUT.finditer(tokens.text) for at in range(*tokens.covering(run.span()))
    }
    ends = set()
    for start, end in spans:
        ends.add(end)
        while start < end and start in layout and not pieces[start].strip():
            start += 1
            ends.add(start)
    return ends
