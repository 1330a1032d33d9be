"""Warn, before a sweep runs, of what could make its result mislead."""

import random
from collections.abc import Sequence

from cap_core.base.notices import warn
from cap_core.engine.reads import Greedy
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.models.language_model import LanguageModel
from cap_core.models.tokenizer import Tokenizer
from cap_core.pooling.sweep.item_rows import EncodedItem, segmented
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.text.span_warnings import FEWEST_RIGHT, Case, warn_of_pitfalls
from cap_core.text.tree import Parser

_SAMPLE = 200
_NEARLY_NOTHING = 0.2
"""As a share of the items."""
_SHOWN, _SHOWN_TOKENS = 3, 12
_SPANS = {"word": "word", "phrase": "phrase", "given": "span"}


def warn_of_spans_in(
    encoded: Sequence[EncodedItem],
    tokenizer: Tokenizer,
    parser: Parser | None,
    settings: SweepSettings,
) -> None:
    """Warn of pitfalls in a user's own spans, or in a sample's words and phrases."""
    sample = random.Random(settings.seed).sample(encoded, min(_SAMPLE, len(encoded)))
    for level in (level for level in settings.levels if level in _SPANS):
        some = encoded if level == "given" else sample
        needed = parser if settings.segmenter(level).needs_parse else None
        found = segmented(some, tokenizer, needed, settings.model_copy(update={"levels": (level,)}))
        cases = [Case(own.tokens, own.spans[level], each.item.target) for each, own in found]
        among = "items" if len(some) == len(encoded) else "sampled items"
        warn_of_pitfalls(cases, bool(tokenizer.start), among, _SPANS[level], not settings.task)
        if all(len(case.spans) == len(case.tokens) for case in cases):
            warn(f"No {_SPANS[level]} of the {among} has several tokens, so none is pooled.")


def warn_of_hooks(model: LanguageModel) -> None:
    if model.hooked:
        warn("The model had hooks, which fired in every run. They are not stored here.")


def warn_of_few_right(
    model: LanguageModel, encoded: Sequence[EncodedItem], settings: SweepSettings
) -> None:
    """If most answers are wrong, also show what the model says in place of some targets."""
    tried, wrong = _try_until_enough_are_right(model, encoded)
    n_right = len(tried) - len(wrong)
    is_hard = n_right < _NEARLY_NOTHING * len(tried)
    if n_right < FEWEST_RIGHT:
        problem = (
            f"The model gets {n_right} of {len(encoded):,} items right, which is too few to "
            "conclude anything."
        )
    elif is_hard and not settings.task:  # the paper's tasks are known to be hard
        problem = f"The model gets only {n_right} of {len(tried):,} sampled items right."
    else:
        return
    has_foils = bool(encoded[0].answer.foil)
    is_mostly_wrong = is_hard if settings.task else len(wrong) > n_right
    if has_foils or not is_mostly_wrong:
        fix = "add items" if has_foils else "add items, give each a foil,"
        warn(
            f"{problem} Give it at least {FEWEST_RIGHT} that it can answer: {fix} or choose a "
            "larger model."
        )
        return
    shown = wrong[:_SHOWN]
    examples = "; ".join(
        f"{said!r} where the target is {each.item.target.strip()!r}"
        for each, said in zip(shown, _what_it_says(model, shown), strict=True)
    )
    warn(f"{problem} It says {examples}. {_how_to_get_answers(model, settings)}")


def _try_until_enough_are_right(
    model: LanguageModel, encoded: Sequence[EncodedItem]
) -> tuple[list[EncodedItem], list[EncodedItem]]:
    """The items that were run, unpooled and in a random order, and those that were wrong."""
    shuffled, n_tried = random.Random(0).sample(encoded, len(encoded)), 0
    wrong: list[EncodedItem] = []
    while n_tried - len(wrong) < FEWEST_RIGHT and n_tried < len(shuffled):
        some = shuffled[n_tried : n_tried + min(32 + n_tried, 256)]
        some.sort(key=lambda each: len(each.ids))
        found = Engine(model).run(Run(each.ids, (), (each.answer,), each.mask) for each in some)
        wrong += [each for each, [score] in zip(some, found, strict=True) if not score.correct]
        n_tried += len(some)
    return shuffled[:n_tried], wrong


def _what_it_says(model: LanguageModel, items: Sequence[EncodedItem]) -> list[str]:
    engine, decode = Engine(model), model.tokenizer.decode
    if model.kind == "masked":
        found = engine.run(Run(each.ids, (), (each.answer,), each.mask) for each in items)
        return [decode(*score.prediction).strip() for [score] in found]
    found = engine.run(Run(each.ids, (), (Greedy(_SHOWN_TOKENS),)) for each in items)
    return [decode(*ids).strip(" ") for [ids] in found]


def _how_to_get_answers(model: LanguageModel, settings: SweepSettings) -> str:
    if settings.prefill:
        fix = "Choose a --prefill after which the target comes next"
    elif settings.chat_template:
        fix = "Begin its reply for it, as with --prefill 'The answer is'"
    elif model.tokenizer.has_chat_template:
        fix = (
            "It is a chat model. To ask it questions, begin its reply for it, as with --prefill "
            "'The answer is'. Or word each prompt so that its target comes next"
        )
    else:
        fix = "Word each prompt so that its target comes next"
    return (
        f"An answer counts only if it begins with the target, in the same case. {fix}, or give "
        "each item a foil for the target to beat. If it does not know, choose a larger model."
    )
