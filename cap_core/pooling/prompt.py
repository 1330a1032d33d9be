"""Pool one prompt: at one setting with ``cap``, or at many with ``trace``."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle, product
from typing import Any

import torch

from cap_core.base.errors import CapError
from cap_core.corpora.items import Item
from cap_core.models.language_model import LanguageModel
from cap_core.models.loading import load_model
from cap_core.parsers.by_name import get_parser
from cap_core.pooling.batches import Grouping, pooled_logits, score
from cap_core.pooling.outcomes import Outcome, Prediction, Trace
from cap_core.pooling.spans import segment
from cap_core.spec.items import Wording
from cap_core.spec.pooling import PAPER, PLAIN, PROTOCOLS, CapSettings, Variant, check_layers
from cap_core.text.doubts import warn_of_spans, warn_of_unknown
from cap_core.text.prompts import check_unicode
from cap_core.text.tokens import Span, Tokens, tile


@dataclass(frozen=True)
class CapResult:
    tokens: tuple[str, ...]
    spans: tuple[Span, ...]
    """``[start, end)`` token ranges that tile the prompt."""
    clean: tuple[Prediction, ...]
    pooled: tuple[Prediction, ...]


def cap(
    model: LanguageModel | Any,
    prompt: str,
    *,
    layer: int,
    spans: Iterable[Sequence[int]] | None = None,
    **options: Any,
) -> CapResult:
    """Predict the next token with and without pooling.

    The result has ``tokens``; ``spans``, the ``[start, end)`` token ranges that tile the prompt;
    and ``clean`` and ``pooled``, each a ranked tuple with ``token_id``, ``token`` and
    ``probability``.

    Args:
        model: From ``load_model``; or anything that it takes, which is then loaded for this call.
        prompt: Used as typed, unless ``task`` is given.
        spans: ``[start, end)`` token ranges to pool in place of a level's. Tokens that they
            leave out stay as they are.
    """
    settings = CapSettings.checked(layer=layer, **options)
    item = settings.item(prompt)
    return predict(load_model(model), item, settings, spans)


# A joint comes before a target, and ``cap`` takes none.
CapSettings.add_keywords(cap, without=["joint"])


def predict(
    model: LanguageModel, item: Item, settings: CapSettings, given: Iterable[Sequence[int]] | None
) -> CapResult:
    tokens, spans = spans_of(model, item, settings, given)
    layer, protocol = settings.layer, settings.protocol
    run = trace(
        model,
        tokens,
        spans,
        layers=[layer],
        protocols=[protocol],
        variant=settings.variant,
        top=settings.top,
    )
    return CapResult(tokens.pieces(), spans, run.clean.top, run.pooled[protocol][layer].top)


def spans_of(
    model: LanguageModel, item: Item, settings: CapSettings, given: Iterable[Sequence[int]] | None
) -> tuple[Tokens, tuple[Span, ...]]:
    """The prompt's tokens, and the given spans or else the level's, with any warnings."""
    check_layers([settings.layer], model.info.n_layers)
    levels = [settings.level] if given is None else []
    parser = get_parser(settings.parser) if settings.needs_parser and levels else None
    encode = model.tokenizer.framed(settings.start_token, settings.chat_template).encode
    [found] = segment([item], encode, levels, settings, parser.parse if parser else None)
    warn_of_unknown([item.prompt], model.tokenizer.unknown_in, model.info.name)
    warn_of_spans([item.prompt], levels, settings.parser if parser else "")
    spans = found.spans[settings.level] if given is None else tile(given, len(found.tokens))
    return found.tokens, spans


def trace(
    model: LanguageModel,
    tokens: Tokens,
    spans: tuple[Span, ...],
    answer_id: int | None = None,
    *,
    layers: Sequence[int] | None = None,
    protocols: Sequence[str] = PROTOCOLS,
    variant: Variant = PLAIN,
    top: int = 8,
) -> Trace:
    """Follow an answer, by default the model's own, through every layer and protocol."""
    layers = layers or range(model.info.n_layers)
    run = partial(pooled_logits, model, [Grouping(tokens.ids, spans)], layers, protocols, variant)
    [answers] = model.batches.retrying(lambda: list(run()))
    answer = int(answers.unpooled[0].argmax()) if answer_id is None else answer_id
    logits = torch.cat([answers.unpooled, answers.pooled[0]])
    [scores] = score(logits[None], answers.unpooled, [(0, answer)])
    best = logits.softmax(-1).topk(min(top, logits.shape[-1]))
    decode = cache(model.tokenizer.decode)
    clean, *pooled = (
        Outcome(
            top=tuple(
                Prediction(token_id, decode(token_id), probability)
                for token_id, probability in zip(ids, probabilities, strict=True)
            ),
            answer_probability=scores.target_probability[row],
            answer_rank=scores.target_rank[row],
            kl=scores.kl[row],
        )
        for row, (ids, probabilities) in enumerate(
            zip(best.indices.tolist(), best.values.tolist(), strict=True)
        )
    )
    runs = dict(zip(product(layers, protocols), cycle(pooled)))
    return Trace(
        spans=spans,
        answer_id=answer,
        answer=model.tokenizer.decode(answer),
        clean=clean,
        pooled={p: {layer: runs[layer, p] for layer in layers} for p in protocols},
    )


def target_token(model: LanguageModel, prompt: str, target: str, wording: Wording = PAPER) -> int:
    """The token for a target, which must be a single one."""
    check_unicode("target", target)
    tokenizer = model.tokenizer.framed(wording.start_token, wording.chat_template)
    [ids] = tokenizer.target_ids([prompt], [target], wording.joint)
    if len(ids) != 1:
        raise CapError(
            "The target is not a single token for this model, so it cannot be scored. "
            "Try a shorter word, or leave it empty to follow the model's own answer."
        )
    return ids[0]
