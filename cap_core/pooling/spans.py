"""The one way from text to spans, for ``cap``, sweeps, fine-tuning and the app. No torch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from cap_core.corpora.items import Item
from cap_core.parsers.given import align_parse
from cap_core.spec.pooling import PAPER, Pooling
from cap_core.text.tokens import Span, Tokens
from cap_core.text.tree import Parse


class Segmented(NamedTuple):
    tokens: Tokens
    parse: Parse
    spans: dict[str, tuple[Span, ...]]
    """By level. They tile the tokens."""
    within: Span | None
    """The characters that may be pooled, if not all."""


def segment(
    items: Sequence[Item],
    encode: Callable[[str], Tokens],
    levels: Sequence[str] = (),
    settings: Pooling = PAPER,
    parse: Callable[[Sequence[str]], Sequence[Parse]] | None = None,
) -> Iterator[Segmented]:
    """Tokenise each worded item, and group its tokens at each level.

    Args:
        encode: A tokenizer's, framed as the settings ask.
        levels: With none, the items are only tokenised and checked.
        parse: A parser's, for the items that bring no parse. Phrases need one or the other.
    """
    segmenters = [settings.segmenter(level) for level in levels]
    encoded: Iterable[tuple[Tokens, Parse]] = (_checked(item, encode) for item in items)
    parses: Iterator[Parse] = iter(())
    if parse and (unparsed := [item.prompt for item in items if not item.brackets]):
        encoded = list(encoded)  # refuse a prompt before the parser labours on it
        parses = iter(parse(unparsed))
    for item, (tokens, own) in zip(items, encoded, strict=True):
        trees, (start, end) = own if item.brackets else next(parses, ()), item.subject_span
        within = None if settings.pool_template else (start, end)
        given = [(start + a, start + b) for a, b in item.spans]
        spans = {s.level: s.spans(tokens, trees, within=within, given=given) for s in segmenters}
        yield Segmented(tokens, trees, spans, within)


def _checked(item: Item, encode: Callable[[str], Tokens]) -> tuple[Tokens, Parse]:
    with item.named():
        return encode(item.prompt), align_parse(item.prompt, item.brackets) if item.brackets else ()
