"""Warn, before a sweep runs, of what could make its result mislead."""

import random
from collections.abc import Sequence

from cap_core.base.notices import warn
from cap_core.engine.scoring import score_all
from cap_core.models.language_model import LanguageModel
from cap_core.models.tokenizer import Tokenizer
from cap_core.pooling.sweep.item_rows import EncodedItem, segmented
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.text.segment import RANDOM_LEVELS
from cap_core.text.span_warnings import FEWEST_RIGHT, Case, warn_of_pitfalls
from cap_core.text.tree import Parser

_SAMPLE = 200
_SPANS = {"word": "word", "phrase": "phrase", "given": "span"}


def warn_of_spans_in(
    encoded: Sequence[EncodedItem],
    tokenizer: Tokenizer,
    parser: Parser | None,
    settings: SweepSettings,
) -> None:
    """A user's own spans are all looked at. Words and phrases are sampled, as parsing is slow."""
    sample = random.Random(settings.seed).sample(encoded, min(_SAMPLE, len(encoded)))
    for level in filter(RANDOM_LEVELS.__contains__, settings.levels):
        some, alone = encoded if level == "given" else sample, {"levels": (level,)}
        needed = parser if settings.segmenter(level).needs_parse else None
        found = segmented(some, tokenizer, needed, settings.model_copy(update=alone))
        cases = [Case(own.tokens, own.spans[level], each.item.target) for each, own in found]
        among = "items" if len(some) == len(encoded) else "sampled items"
        warn_of_pitfalls(cases, bool(tokenizer.start), among, _SPANS[level], not settings.task)
        if all(len(case.spans) == len(case.tokens) for case in cases):
            warn(f"No {_SPANS[level]} of the {among} has several tokens, so none is pooled.")


def warn_of_hooks(model: LanguageModel) -> None:
    if model.hooked:
        warn("The model had hooks, which fired in every run. They are not stored here.")


def warn_of_few_right(model: LanguageModel, encoded: Sequence[EncodedItem]) -> None:
    """Runs items without pooling, only until enough of them are right."""
    shuffled, n_right, done = random.Random(0).sample(encoded, len(encoded)), 0, 0
    while n_right < FEWEST_RIGHT and done < len(shuffled):
        some = [each.grouped() for each in shuffled[done : done + min(32 + done, 256)]]
        scores = dict(score_all(model, sorted(some, key=lambda grouping: len(grouping.ids))))
        n_right += sum(scores[grouping][0].correct for grouping in some)
        done += len(some)
    if n_right < FEWEST_RIGHT:
        warn(
            f"The model gets {n_right} of {len(encoded):,} items right, which is too few to "
            f"conclude anything. Give it at least {FEWEST_RIGHT} that it can answer: add items, "
            "give each a foil, or choose a larger model."
        )
