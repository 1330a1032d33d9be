"""Which of a sweep's items a model can score, and why it cannot score the others."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cap_core.base.errors import CapError
from cap_core.corpora.items import Item, all_digests, split_prompts
from cap_core.engine.reads import Answer
from cap_core.models.tokenizer import Tokenizer
from cap_core.pooling.spans import segment
from cap_core.pooling.start_token import settled
from cap_core.pooling.sweep.item_rows import EncodedItem
from cap_core.pooling.sweep.options import SINGLE_TOKEN, SweepSettings
from cap_core.results.manifest import Counts
from cap_core.text.language_warnings import warn_of_spans, warn_of_unknown
from cap_core.text.target_spacing import AS_TYPED
from cap_core.text.tokens import Span
from cap_core.text.tree import Parser

_PARSED_TOGETHER = 64
_SEVERAL = "the target is not a single token, and only those were asked for"
_ONE_BLANK = "an answer is not a single token, and a masked model fills only one"
_NO_TOKENS = "an answer has no tokens of its own after the prompt"
_UNKNOWN = "an answer holds text that the model has no token for"
_SAME = "the two answers are the same tokens"
_NO_START = "the sentences begin differently, and there is no start token to score them after"
_TRAINED = "it is in the part of the items that fine-tuning uses"


class Selection(NamedTuple):
    encoded: list[EncodedItem]
    """By length and prompt, so that prompts which begin alike share a batch."""
    counts: Counts
    left_out: list[tuple[Item, str]]


def with_start_settled(
    settings: SweepSettings, tokenizer: Tokenizer, items: Sequence[Item], parser: Parser | None
) -> SweepSettings:
    """Decide ``auto`` once for all the items, so that every one of them is framed alike."""

    def groupings() -> Iterator[tuple[Span, ...]]:
        framed = tokenizer.framed("tokenizer", settings.chat_template, settings.prefill)
        if framed.frame.before:  # something else holds position 0 already
            return
        prompted = [item for item in settings.for_kind(items, tokenizer.kind) if item.prompt]
        parse = parser.parse if parser else None
        # A few at a time, as the first span at position 0 settles it, and parsing is slow.
        for at in range(0, len(prompted), _PARSED_TOGETHER):
            some = prompted[at : at + _PARSED_TOGETHER]
            for found in segment(some, framed.encode, settings.levels, settings, parse):
                yield from found.spans.values()

    return settled(settings, bool(tokenizer.start), groupings())


def select_items(
    tokenizer: Tokenizer,
    items: Sequence[Item],
    settings: SweepSettings,
    seen: frozenset[str] = frozenset(),
) -> Selection:
    """The items that the model can score and was not trained on, sampled to the limit."""
    if items[0].whole and tokenizer.kind != "causal":
        raise CapError(
            f"{settings.model} cannot score whole sentences, as only a decoder such as GPT-2 can. "
            "Give it a prompt with a target and a foil."
        )
    items, trained = _split_by_training(settings.for_kind(items, tokenizer.kind), settings, seen)
    kept, left_out = [], []
    for item, answer in zip(items, _answers(tokenizer, items, settings), strict=True):
        if reason := _why_left_out(item, answer, tokenizer, settings):
            left_out.append((item, reason))
        else:
            kept.append((item, answer))
    if not kept:
        [(reason, _)] = Counter(reason for _, reason in left_out).most_common(1)
        raise CapError(
            f"All {len(items):,} items were left out for {settings.model}: {reason}. Change that, "
            "or choose another model."
        )
    if settings.limit is not None and settings.limit < len(kept):
        kept = random.Random(settings.seed).sample(kept, settings.limit)
    encoded = [_encoded(tokenizer, item, answer, settings) for item, answer in kept]
    if settings.items or settings.template:
        warn_of_spans([item.prompt for item, _ in kept], settings.levels, settings.parser)
    read = (text for item, _ in kept for text in (item.prompt, item.target, item.foil))
    warn_of_unknown(read, tokenizer.unknown_in, settings.model)
    encoded.sort(key=lambda each: (len(each.ids), each.item.prompt, each.item.key))
    counts = Counts(candidates=len(items), left_out=len(left_out), scored=len(encoded))
    return Selection(encoded, counts, left_out + [(item, _TRAINED) for item in trained])


def _split_by_training(
    items: Sequence[Item], settings: SweepSettings, seen: frozenset[str]
) -> tuple[list[Item], list[Item]]:
    """The items that fine-tuning does not use, and those that it does."""
    if settings.held_out:
        seen = seen.union(*split_prompts(items, settings.seed))
    untrained, trained = [], []
    for item in items:
        if seen and not seen.isdisjoint(all_digests(item)):
            trained.append(item)
        else:
            untrained.append(item)
    if not untrained:
        raise CapError(f"{settings.model} was fine-tuned on all these items. Give others.")
    return untrained, trained


def _answers(tokenizer: Tokenizer, items: Sequence[Item], settings: SweepSettings) -> list[Answer]:
    prompts, paired = [item.prompt for item in items], bool(items[0].foil)
    if tokenizer.kind == "masked":
        for item in items[:1] if settings.task else items:
            with item.named():
                tokenizer.around_mask(item.prompt)
    joint = AS_TYPED if items[0].whole else settings.joint_rule
    any_length = paired or settings.targets != SINGLE_TOKEN
    targets = tokenizer.target_ids(
        prompts, [item.spaced_target for item in items], joint, any_length
    )
    if not paired:
        return [Answer(target) for target in targets]
    foils = tokenizer.target_ids(prompts, [item.foil for item in items], joint, any_length)
    return [Answer(target, foil) for target, foil in zip(targets, foils, strict=True)]


def _why_left_out(item: Item, answer: Answer, tokenizer: Tokenizer, settings: SweepSettings) -> str:
    """Empty if the item can be scored."""
    lengths = {len(answer.target), len(answer.foil)} if item.foil else {len(answer.target)}
    if tokenizer.kind == "masked" and lengths != {1}:
        return _ONE_BLANK
    if not item.foil and settings.targets == SINGLE_TOKEN and lengths != {1}:
        return _SEVERAL
    if 0 in lengths:
        return _NO_TOKENS
    # Any unknown word would pass for such an answer. A task keeps the paper's items.
    if settings.items and (tokenizer.unknown_in(item.target) or tokenizer.unknown_in(item.foil)):
        return _UNKNOWN
    if not item.prompt and (not tokenizer.start or settings.start_token == "off"):
        return _NO_START
    return _SAME if answer.target == answer.foil else ""


def _encoded(
    tokenizer: Tokenizer, item: Item, answer: Answer, settings: SweepSettings
) -> EncodedItem:
    with item.named():
        tokens = tokenizer.encode(item.prompt) if item.prompt else None
        ids, mask = (tokens.ids, tokens.mask) if tokens else (tokenizer.start, None)
        n_more = max(len(answer.target), len(answer.foil)) - 1
        if settings.controls and not (tokens and tokens.start_tokens):
            n_more += len(tokenizer.start)  # one control puts a start token first
        if n_more:
            tokenizer.check_length(len(ids) + n_more, "prompt with its answer")
    return EncodedItem(item, answer, ids, mask)
