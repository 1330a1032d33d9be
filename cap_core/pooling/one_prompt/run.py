"""Pool one prompt: at one setting with ``cap``, or at many with ``trace``."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle, product
from typing import Any

from torch import Tensor

from cap_core.base.errors import CapError
from cap_core.base.notices import listening, note, tell
from cap_core.corpora.item_options import Wording
from cap_core.corpora.items import Item
from cap_core.engine.batches import read_states
from cap_core.engine.engines import check_variant
from cap_core.engine.generating import greedy_text
from cap_core.engine.runs import Answer, Grouping, PooledRun, Protocol
from cap_core.engine.scoring import Score, score
from cap_core.engine.sites import has_parallel_site
from cap_core.engine.variants import PLAIN, PROTOCOLS, Variant
from cap_core.models.arithmetic import exact_inference
from cap_core.models.language_model import LanguageModel
from cap_core.models.layers import check_layers
from cap_core.models.layout import Ids
from cap_core.models.loading import load_model
from cap_core.parsers.by_name import get_parser
from cap_core.pooling.one_prompt.hidden_states import states_of
from cap_core.pooling.one_prompt.predictions import Outcome, Prediction, Trace
from cap_core.pooling.one_prompt.result import AnswerScore, CapResult
from cap_core.pooling.options import PAPER, CapSettings
from cap_core.pooling.site_depths import site_note
from cap_core.pooling.spans import segment
from cap_core.pooling.start_token import START_ADDED, counted_tokens, settled
from cap_core.text.language_warnings import warn_of_spans, warn_of_unknown
from cap_core.text.prompts import MAX_CHARACTERS, check_unicode
from cap_core.text.span_warnings import Case, warn_of_pitfalls
from cap_core.text.target_spacing import AS_TYPED
from cap_core.text.tokens import Span, Tokens, tile
from cap_core.text.typed_spans import find_span

GivenSpans = str | Iterable[str | Sequence[int]] | None


def cap(
    model: LanguageModel | Any,
    prompt: str,
    *,
    layer: int,
    spans: str | Iterable[str | Sequence[int]] | None = None,
    answer: str | None = None,
    states: bool = False,
    **options: Any,
) -> CapResult:
    """Predict the next token, or a masked model's blank, with and without pooling.

    The result draws itself in a notebook. It has ``tokens``; ``spans``, the ``[start, end)`` token
    ranges that tile the prompt; and ``clean`` and ``pooled``, each a ranked tuple with
    ``token_id``, ``token`` and ``probability``. With ``generate`` it has ``clean_text`` and
    ``pooled_text``. Its ``notes`` say if a start token was put first. ``protocol`` may also be a
    function from one span's ``[token, width]`` tensor to a ``[width]`` one.

    Args:
        model: From ``load_model``; or anything that it takes, which is then loaded for this call.
        prompt: Used as typed, unless ``task`` is given.
        spans: Words of the prompt, or ``[start, end)`` token ranges, to pool in place of a level's.
            Ranges count the prompt's own tokens from 0, without any start token, unless
            ``start_token`` is ``tokenizer``. Tokens that they leave out stay as they are.
        answer: A text that is appended exactly as typed. The result's ``answer`` then has
            ``token_ids``, ``clean_log_probability`` and ``pooled_log_probability``.
        states: Fills the result's ``states``. Its ``clean`` and ``pooled`` hold a ``[token,
            width]`` tensor entering each block and one leaving the last. It also has
            ``clean_logits``, ``pooled_logits``, and ``lens(span)``, which takes a span's words or
            number and gives a DataFrame of the token that it predicts at each layer.
    """
    own = options.pop("protocol") if callable(options.get("protocol")) else None
    settings = CapSettings.checked(layer=layer, **options)
    settings.item(prompt)  # a bad one is refused before a model is loaded
    loaded = load_model(model)
    return predict(loaded, settings.item(prompt, loaded.kind), settings, spans, answer, states, own)


# A joint comes before a target, and an answer is appended as typed.
CapSettings.add_keywords(cap, without=["joint"])


def predict(
    model: LanguageModel,
    item: Item,
    settings: CapSettings,
    given: GivenSpans,
    answer: str | None = None,
    states: bool = False,
    own_protocol: Protocol | None = None,
) -> CapResult:
    with listening(tell) as heard:
        tokens, spans = spans_of(model, item, settings, given)
    notes = tuple(notice.text for notice in heard if not notice.is_warning)
    run = PooledRun(settings.layer, own_protocol or settings.protocol, 0, spans)
    variant, as_typed = settings.variant, settings.model_copy(update={"joint": AS_TYPED})
    target = None if answer is None else target_ids(model, item.prompt, answer, as_typed)
    logits, grouping, scores = _run(
        model, tokens, spans, target, [run.layer], [run.protocol], variant
    )
    tops = _tops(model, logits, settings.top)
    result = CapResult(tokens.pieces(), spans, tops[0], tops[-1], notes=notes or None)
    if target:
        sums = scores[0].log_probability, scores[-1].log_probability
        result = replace(result, answer=AnswerScore(target, *sums))
    if settings.generate:
        clean, pooled = (
            greedy_text(model, tokens.ids, settings.generate, each, variant)
            for each in (None, run if grouping.pools else None)
        )
        result = replace(result, clean_text=clean, pooled_text=pooled)
    found = states_of(model, tokens, run, variant, logits) if states else None
    return replace(result, states=found)


def spans_of(
    model: LanguageModel, item: Item, settings: CapSettings, given: GivenSpans
) -> tuple[Tokens, tuple[Span, ...]]:
    """The prompt's tokens, and the given spans or else the level's, with any warnings."""
    check_layers([settings.layer], model.info.n_layers)
    check_variant(model, settings.variant)
    parts = None if given is None else _listed(given)
    levels = [settings.level] if parts is None else []
    parser = get_parser(settings.parser) if settings.needs_parser and levels else None

    def grouped(start_token: str) -> tuple[Tokens, tuple[Span, ...]]:
        encode = model.tokenizer.framed(start_token, settings.chat_template).encode
        [found] = segment([item], encode, levels, settings, parser.parse if parser else None)
        if parts is None:
            return found.tokens, found.spans[settings.level]
        return found.tokens, _own_spans(found.tokens, parts, settings)

    tokens, spans = grouped(settings.start_token)
    can_start = bool(model.tokenizer.start)
    start_token = settled(settings, can_start, [spans]).start_token
    if settings.start_token == "auto" and start_token == "on":
        tokens, spans = grouped("on")
        note(START_ADDED)
    if why := site_note(settings.site, has_parallel_site(model, settings.variant)):
        note(why)
    warn_of_unknown([item.prompt], model.tokenizer.unknown_in, model.info.name)
    warn_of_spans([item.prompt], levels, settings.parser if parser else "")
    if parts is not None or not settings.task:
        warn_of_pitfalls([Case(tokens, spans, "")], can_start)
    return tokens, spans


def _listed(given: str | Iterable[str | Sequence[int]]) -> list[str | Sequence[int]]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _own_spans(
    tokens: Tokens, parts: Sequence[str | Sequence[int]], settings: CapSettings
) -> tuple[Span, ...]:
    """From words of the prompt, and from ranges of its tokens."""
    first, end = counted_tokens(tokens, settings)
    ranges: list[Sequence[int]] = []
    for part in parts:
        if isinstance(part, str):
            start, stop = tokens.covering(find_span(tokens.text, part))
            ranges.append((start - first, stop - first))
        else:
            ranges.append(part)
    spans = tile([(a + first, b + first) for a, b in tile(ranges, end - first)], len(tokens))
    if not tokens.mask_edges() <= {end for _, end in spans}:
        raise CapError("A span holds the mask, where the answer is read. Leave the mask out of it.")
    return spans


def trace(
    model: LanguageModel,
    tokens: Tokens,
    spans: tuple[Span, ...],
    target: Ids | None = None,
    *,
    protocols: Sequence[str] = PROTOCOLS,
    variant: Variant = PLAIN,
    top: int = 8,
) -> Trace:
    """Follow an answer, by default the model's own, through every layer and protocol."""
    layers = range(model.info.n_layers)
    logits, grouping, scores = _run(model, tokens, spans, target, layers, protocols, variant)
    clean, *pooled = (
        Outcome(best, math.exp(own.log_probability), own.rank, own.kl)
        for best, own in zip(_tops(model, logits, top), scores, strict=True)
    )
    runs = dict(zip(product(layers, protocols), cycle(pooled or [clean])))
    return Trace(
        spans=spans,
        answer_id=grouping.answer.target[0],
        answer=model.tokenizer.decode(*grouping.answer.target),
        clean=clean,
        pooled={p: {layer: runs[layer, p] for layer in layers} for p in protocols},
    )


def target_ids(model: LanguageModel, prompt: str, target: str, wording: Wording = PAPER) -> Ids:
    if not isinstance(target, str) or not 0 < len(target) <= MAX_CHARACTERS:
        raise CapError(f"The answer must be one text, of 1 to {MAX_CHARACTERS:,} characters.")
    check_unicode("answer", target)
    tokenizer = model.tokenizer.framed(wording.start_token, wording.chat_template)
    [ids] = tokenizer.target_ids([prompt], [target], wording.joint, any_length=True)
    if not ids:
        raise CapError(f"The answer {target[:40]!r} adds no token to the prompt. Give another.")
    if model.kind == "masked" and len(ids) > 1:
        raise CapError(
            f"The answer {target[:40]!r} is {len(ids)} tokens, and a masked model fills only one. "
            "Give a shorter one."
        )
    return ids


@exact_inference()
def _run(
    model: LanguageModel,
    tokens: Tokens,
    spans: tuple[Span, ...],
    target: Ids | None,
    layers: Sequence[int],
    protocols: Sequence[Protocol],
    variant: Variant,
) -> tuple[Tensor, Grouping, list[Score]]:
    """For each run of ``Reads``, the logits of the answer's first token and the answer's score."""
    if target:
        model.tokenizer.check_length(len(tokens) + len(target) - 1, "prompt with its answer")
    grouping = Grouping(tokens.ids, spans, Answer(target or (0,)), tokens.mask)
    [reads] = model.batches.retrying(
        lambda: list(read_states(model, [grouping], layers, protocols, variant))
    )
    logits = model.logits(reads.states[0])
    grouping = grouping._replace(answer=Answer(target or (int(logits[0].argmax()),)))
    [(_, scores)] = score(model, reads._replace(groupings=[grouping]), logits[None])
    return logits, grouping, scores


def _tops(model: LanguageModel, logits: Tensor, top: int) -> list[tuple[Prediction, ...]]:
    best, text = logits.softmax(-1).topk(min(top, logits.shape[-1])), model.tokenizer.token_text
    return [
        tuple(Prediction(n, text(n), p) for n, p in zip(ids, probabilities, strict=True))
        for ids, probabilities in zip(best.indices.tolist(), best.values.tolist(), strict=True)
    ]
