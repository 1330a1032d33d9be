"""Choose the items that a sweep scores."""

import random
from collections.abc import Sequence

from cap_core.base.errors import CapError
from cap_core.corpora.items import Item
from cap_core.corpora.splits import all_digests, split_prompts
from cap_core.models.tokenizer import Tokenizer
from cap_core.parsers.given import align_parse
from cap_core.pooling.items import Question
from cap_core.results.manifest import Counts
from cap_core.results.sweep_manifest import SweepSettings
from cap_core.text.doubts import warn_of_spans, warn_of_unknown


def select_questions(
    tokenizer: Tokenizer,
    items: Sequence[Item],
    settings: SweepSettings,
    seen: frozenset[str] = frozenset(),
) -> tuple[list[Question], Counts]:
    """The items with one-token targets that the model was not trained on, sampled to the limit.

    They are sorted by length and prompt, so that prompts which begin alike share a batch.
    """
    if settings.held_out:
        seen = seen.union(*split_prompts(items, settings.seed))
    if seen:
        items = [item for item in items if seen.isdisjoint(all_digests(item))]
        if not items:
            raise CapError(f"{settings.model} was fine-tuned on all these items. Give others.")
    prompts, targets = [i.prompt for i in items], [i.answer for i in items]
    answers = tokenizer.answer_ids(prompts, targets, settings.joint_rule)
    kept = [(item, ids[0]) for item, ids in zip(items, answers, strict=True) if len(ids) == 1]
    left_out = len(items) - len(kept)
    if not kept:
        raise CapError(
            f"All {len(items):,} items were left out: no target is a single token for "
            f"{settings.model}. Use shorter targets, or another model."
        )
    if settings.limit is not None and settings.limit < len(kept):
        kept = random.Random(settings.seed).sample(kept, settings.limit)
    questions = []
    for item, target_id in kept:
        try:
            questions.append(Question(item, target_id, tokenizer.encode(item.prompt).ids))
            if item.brackets:
                align_parse(item.prompt, item.brackets)
        except CapError as error:
            raise item.error(error) from None
    if settings.items or settings.template:
        warn_of_spans([q.item.prompt for q in questions], settings.levels, settings.parser)
    texts = (text for q in questions for text in (q.item.prompt, q.item.target))
    warn_of_unknown(texts, tokenizer.unknown_in, settings.model)
    questions.sort(key=lambda q: (len(q.ids), q.item.prompt, q.item.key))
    return questions, Counts(candidates=len(items), left_out=left_out, scored=len(questions))
