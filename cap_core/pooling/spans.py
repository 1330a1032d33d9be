"""The one way from text to spans, for ``cap``, sweeps, fine-tuning and the app. No torch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from cap_core.corpora.items import Item
from cap_core.parsers.given import align_parse
from cap_core.pooling.options import PAPER, Pooling
from cap_core.text.segment import Segmenter
from cap_core.text.tokens import Span, Tokens
from cap_core.text.tree import Parse, walk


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


def words_and_phrases(tokens: Tokens, parse: Parse, join_last_token: bool = False) -> list[Span]:
    """Every word, and every phrase within a sentence, that has several tokens to pool.

    They come in reading order, each before its parts. As at the level ``phrase``, a phrase leaves
    out a mask, and the prompt's last token unless that is joined.
    """
    edges = tokens.mask_edges() | set(() if join_last_token else tokens.cuts()[-2:])
    found, pieces = set(Segmenter("word").spans(tokens)), tokens.pieces()
    for node in (node for tree in parse for node in walk(tree) if node is not tree):
        start, end = tokens.covering((node.start, node.end))
        while start > len(tokens.start_tokens) and pieces[start - 1].isspace():
            start -= 1
        found.update(pairwise([start, *sorted(at for at in edges if start < at < end), end]))
    return sorted(((a, b) for a, b in found if b - a > 1), key=lambda span: (span[0], -span[1]))


def _checked(item: Item, encode: Callable[[str], Tokens]) -> tuple[Tokens, Parse]:
    with item.named():
        return encode(item.prompt), align_parse(item.prompt, item.brackets) if item.brackets else ()
