"""Pool one prompt: at one setting with ``cap``, or at many with ``trace``."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle, product
from numbers import Integral
from typing import Any

import torch

from cap_core.base.errors import CapError, check_choice
from cap_core.models.language_model import LanguageModel
from cap_core.models.loading import load_model
from cap_core.models.tokenizer import Tokenizer
from cap_core.parsers.by_name import get_parser
from cap_core.parsers.given import align_parse
from cap_core.pooling.batches import Grouping, pooled_logits
from cap_core.pooling.outcomes import Outcome, Prediction, Trace
from cap_core.pooling.scores import score
from cap_core.spec.pooling import PLAIN, PROTOCOLS, RESIDUAL, Variant, check_layers
from cap_core.text.doubts import warn_of_spans, warn_of_unknown
from cap_core.text.prompts import check_unicode, word_prompt
from cap_core.text.segment import LEVELS, Segmenter
from cap_core.text.tokens import Span, Tokens, tile
from cap_core.text.tree import DEFAULT_PARSER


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
    protocol: str = "mean",
    level: str = "word",
    depth: int = 1,
    join_last_token: bool = False,
    seed: int = 0,
    spans: Iterable[Sequence[int]] | None = None,
    top: int = 10,
    site: str = RESIDUAL,
    norm_preserving: bool = False,
    broadcast: bool = False,
    positions: str = "renumbered",
    start_token: str = "tokenizer",
    chat_template: bool = False,
    template: str | None = None,
    pool_template: bool = True,
    underscores: str = "kept",
    parser: str = DEFAULT_PARSER,
    parse: str | None = None,
) -> CapResult:
    """Predict the next token with and without pooling.

    The result has ``tokens``; ``spans``, the ``[start, end)`` token ranges that tile the prompt;
    and ``clean`` and ``pooled``, each a ranked tuple with ``token_id``, ``token`` and
    ``probability``.

    Args:
        model: From ``load_model``; or anything that it takes, which is then loaded for this call.
        prompt: Used as typed.
        layer: Pool in this block, counted from 0.
        protocol: ``max``, ``mean``, ``sum``, ``last`` or ``first``.
        level: ``word``, ``phrase``, or their size-matched controls ``random`` and
            ``random-phrase``.
        depth: Phrases lie this far below the root of the parse.
        join_last_token: Let the last token join its phrase instead of standing alone.
        seed: Places random spans.
        spans: ``[start, end)`` token ranges to pool in place of a level's. Tokens that they
            leave out stay as they are.
        top: How many predictions to return, up to the whole vocabulary.
        site: ``residual`` (the stream entering the block), ``attention-pattern``,
            ``attention-output``, ``mlp-hidden`` or ``mlp-output``.
        norm_preserving: Rescale each pooled vector to the mean norm of its span.
        broadcast: Write the pooled vector over its span, keeping the length.
        positions: Rotary positions after pooling: ``renumbered``, or ``original``.
        start_token: ``tokenizer`` (its own habit), ``on`` or ``off``.
        chat_template: Send the prompt as a user's message, and read the reply's first token.
        template: Words around the prompt, with ``{}`` in its place.
        pool_template: If false, the template's tokens stay as they are.
        underscores: ``kept``, or ``spaces`` in their place.
        parser: ``spacy``, ``benepar`` or ``trees:FILE``.
        parse: A bracketed tree of the whole prompt, in place of the parser's.
    """
    for name, number in {"layer": layer, "depth": depth, "seed": seed, "top": top}.items():
        if not isinstance(number, Integral):
            raise CapError(f"{name} must be one whole number. For many layers, use sweep.")
    if not isinstance(parse, str | None):
        raise CapError("parse must be one text, such as '(NP (DT a) (NN dog))'.")
    check_choice("protocol", protocol, PROTOCOLS)
    check_choice("level", level, LEVELS)
    if top < 1:
        raise CapError(f"Ask for at least 1 prediction, not {top}.")
    variant = Variant(site, norm_preserving, broadcast, positions)
    segmenter = Segmenter(level, depth, join_last_token, seed)
    text, subject = word_prompt(prompt, template, underscores)
    model = load_model(model)
    check_layers([layer], model.info.n_layers)
    tokens = model.tokenizer.framed(start_token, chat_template).encode(text)
    warn_of_unknown([text], model.tokenizer.unknown_in, model.info.name)
    if spans is not None:
        groups = tile(spans, len(tokens))
    else:
        trees = () if parse is None else align_parse(text, parse)
        warn_of_spans([text], [level], "" if trees else parser)
        if segmenter.needs_parse and not trees:
            [trees] = get_parser(parser).parse([text])
        groups = segmenter.spans(tokens, trees, within=None if pool_template else subject)
    run = trace(
        model, tokens, groups, layers=[layer], protocols=[protocol], variant=variant, top=top
    )
    return CapResult(tokens.pieces(), groups, run.clean.top, run.pooled[protocol][layer].top)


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
    answer = int(answers.clean[0].argmax()) if answer_id is None else answer_id
    logits = torch.cat([answers.clean, answers.pooled[0]])
    [scores] = score(logits[None], answers.clean, [(0, answer)])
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


def answer_token(tokenizer: Tokenizer, prompt: str, answer: str, joint: str = "auto") -> int:
    """The token for an expected answer, which must be a single one."""
    check_unicode("answer", answer)
    [ids] = tokenizer.target_ids([prompt], [answer], joint)
    if len(ids) != 1:
        raise CapError(
            "The expected answer is not a single token for this model, so it cannot be scored. "
            "Try a shorter word, or leave it empty to follow the model's own answer."
        )
    return ids[0]
