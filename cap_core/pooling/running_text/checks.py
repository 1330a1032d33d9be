"""Refuse a text whose spans cannot be found, and warn of what could make its result mislead.

Warnings are stored with the result, so none of them quotes the text.
"""

import re
from collections.abc import Sequence

from cap_core.base.errors import CapError
from cap_core.base.notices import warn
from cap_core.pooling.running_text.scoring import WindowScorer
from cap_core.pooling.running_text.windows import Window
from cap_core.text.boundaries import word_starts
from cap_core.text.language_warnings import is_foreign, is_unspaced, refuse_foreign
from cap_core.text.segment import PARSED_LEVELS
from cap_core.text.tokens import Span, Tokens
from cap_core.text.tree import PIPELINE, Parser, leaves

_FEWEST_WINDOWS = 10
_LONGEST_MEAN_WORD = 20
_TIBETAN = re.compile("[\u0f00-\u0fff]")
"""Its syllables are marked, but not its words, and ICU has no dictionary for it."""
_NAME_A_PIPELINE = "Use --parser spacy:NAME with a pipeline for its language"


def check_text(sample: Sequence[Window], n_windows: int, scorer: WindowScorer) -> None:
    """``sample`` is drawn from the ``n_windows`` windows that will be scored."""
    settings, texts = scorer.settings, [window.text for window in sample]
    if scorer.parser and settings.parser.startswith(PIPELINE):
        _check_pipeline(scorer.parser, [text for text in texts if is_unspaced(text)])
    else:
        _check_words(texts)
        if not PARSED_LEVELS.isdisjoint(settings.levels):
            _check_english(texts, parser_was_named="parser" in settings.model_fields_set)
    found = [scorer.spans(window) for window in sample]
    for level in settings.levels:
        if all(len(spans[level]) == len(tokens) for tokens, spans in found):
            warn(f"At the level {level}, hardly any span has several tokens to pool.")
    in_pieces = [
        is_piece
        for tokens, spans in found
        for is_piece in _begin_with_part_of_a_character(tokens, spans[settings.levels[0]])
    ]
    if 2 * sum(in_pieces) > len(in_pieces):
        warn(
            "The model spells this script in bytes, so most of the tokens that are predicted are "
            "only the first byte of a character. The result then says little about how well "
            "it predicts words. Choose a model that was made for this language."
        )
    if any(map(scorer.tokenizer.unknown_in, texts)):
        warn(
            "The model has no token for some of the text's characters, and reads them all alike. "
            "Choose a model that reads bytes, such as GPT-2."
        )
    if n_windows < _FEWEST_WINDOWS:
        warn(
            f"The intervals rest on the differences between windows, and there are too few "
            f"({n_windows}) to trust them. Give text for at least {_FEWEST_WINDOWS}."
        )


def _begin_with_part_of_a_character(tokens: Tokens, spans: Sequence[Span]) -> list[bool]:
    between_characters = set(tokens.cuts())
    return [start + 1 not in between_characters for start, _ in spans]


def _check_words(texts: Sequence[str]) -> None:
    n_characters = sum(len("".join(text.split())) for text in texts)
    n_words = sum(len(word_starts(text)) for text in texts)
    n_tibetan = sum(len(_TIBETAN.findall(text)) for text in texts)
    if n_characters > _LONGEST_MEAN_WORD * n_words or 2 * n_tibetan > n_characters:
        raise CapError(
            "The words of this text cannot be found: it has few spaces, and there is no "
            f"dictionary for its script. {_NAME_A_PIPELINE}, such as spacy:blank:xx once you "
            "have put spaces between the words."
        )


def _check_pipeline(parser: Parser, unspaced: Sequence[str]) -> None:
    """Compare its words with the dictionary's, in text that has no spaces between them."""
    words = [leaf for parse in parser.parse(unspaced) for tree in parse for leaf in leaves(tree)]
    if 2 * len(words) < sum(len(word_starts(text)) for text in unspaced):
        raise CapError(
            "That pipeline does not find the words of this text, which has no spaces between "
            "them. Name one for its language, or leave --parser out to find them by dictionary."
        )
    if words and all(word.end - word.start == 1 for word in words):
        warn(
            "That pipeline takes each character for a word, so characters are what is pooled. "
            "Leave --parser out to find words by dictionary."
        )


def _check_english(texts: Sequence[str], parser_was_named: bool) -> None:
    if not parser_was_named:
        refuse_foreign(texts, f"{_NAME_A_PIPELINE}, or pool words.")
    if n_foreign := sum(map(is_foreign, texts)):
        warn(
            f"Of {len(texts)} sampled windows, {n_foreign} do not look like English. A parser for "
            f"English cannot find their phrases. {_NAME_A_PIPELINE}, or pool words."
        )
