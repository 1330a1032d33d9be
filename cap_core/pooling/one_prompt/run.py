"""Pool one prompt: at one setting with ``cap``, or at many with ``trace``."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import pandas as pd
from torch import Tensor

from cap_core.base.errors import CapError
from cap_core.base.notices import listening, note, tell
from cap_core.corpora.item_options import Wording
from cap_core.corpora.items import Item
from cap_core.engine.checks import check_variant, has_parallel_site
from cap_core.engine.edits import Pool, Protocol
from cap_core.engine.reads import Answer, Greedy, Ids, Logits, Read
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.engine.variants import PLAIN, PROTOCOLS, Variant
from cap_core.models.language_model import LanguageModel
from cap_core.models.layers import check_layers
from cap_core.models.loading import load_model
from cap_core.parsers.by_name import get_parser
from cap_core.pooling.one_prompt.hidden_states import states_of
from cap_core.pooling.one_prompt.result import AnswerScore, CapResult, Prediction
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
    # The engine hashes a protocol. A partial can always be hashed, whatever it wraps.
    own = partial(options.pop("protocol")) if callable(options.get("protocol")) else None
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
    pool = Pool(settings.layer, spans, own_protocol or settings.protocol, settings.variant)

    reads: dict[str, Read] = {"logits": Logits()}
    if answer is not None:
        as_typed = settings.model_copy(update={"joint": AS_TYPED})
        target = target_ids(model, item.prompt, answer, as_typed)
        reads["answer"] = Answer(target)
    if settings.generate:
        reads["text"] = Greedy(settings.generate)
    runs = [Run(tokens.ids, edits, tuple(reads.values()), tokens.mask) for edits in [(), (pool,)]]
    clean, pooled = (dict(zip(reads, found, strict=True)) for found in Engine(model).run(runs))

    result = CapResult(
        tokens=tokens.pieces(),
        spans=spans,
        clean=_likeliest(model, clean["logits"][0], settings.top),
        pooled=_likeliest(model, pooled["logits"][0], settings.top),
        states=states_of(model, tokens, pool) if states else None,
        notes=notes or None,
    )
    if answer is not None:
        sums = clean["answer"].log_probability, pooled["answer"].log_probability
        result = replace(result, answer=AnswerScore(target, *sums))
    if settings.generate:
        clean_text, pooled_text = _text(model, clean["text"]), _text(model, pooled["text"])
        result = replace(result, clean_text=clean_text, pooled_text=pooled_text)
    return result


def spans_of(
    model: LanguageModel, item: Item, settings: CapSettings, given: GivenSpans
) -> tuple[Tokens, tuple[Span, ...]]:
    """The prompt's tokens, and the given spans or else the level's, with any warnings."""
    check_layers([settings.layer], model.n_layers)
    check_variant(model, settings.variant)
    parts = None if given is None else _listed(given)
    levels = [settings.level] if parts is None else []
    parser = get_parser(settings.parser) if settings.needs_parser and levels else None

    def grouped(start_token: str) -> tuple[Tokens, tuple[Span, ...]]:
        encode = model.tokenizer.framed(
            start_token, settings.chat_template, settings.prefill
        ).encode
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
    variant: Variant = PLAIN,
) -> pd.DataFrame:
    """Follow an answer, by default the model's own, through every protocol and layer."""
    engine = Engine(model, keep=[tokens.ids])
    if target is None:
        [(logits,)] = engine.run([Run(tokens.ids, (), (Logits(),), tokens.mask)])
        target = (int(logits.argmax()),)
    unpooled = Run(tokens.ids, (), (Answer(target),), tokens.mask)
    settings = list(product(PROTOCOLS, range(model.n_layers)))
    runs = [
        unpooled._replace(edits=(Pool(layer, spans, protocol, variant),))
        for protocol, layer in settings
    ]
    (clean,), *pooled = engine.run([unpooled, *runs])
    return pd.DataFrame(
        {
            "answer": model.tokenizer.decode(*target),
            "protocol": protocol,
            "layer": layer,
            "probability": score.probability,
            "rank": score.rank,
            "kl": score.kl,
            "prediction": model.tokenizer.token_text(score.prediction[0]),
            "unpooled_probability": clean.probability,
        }
        for (protocol, layer), (score,) in zip(settings, pooled, strict=True)
    )


def target_ids(model: LanguageModel, prompt: str, target: str, wording: Wording = PAPER) -> Ids:
    if not isinstance(target, str) or not 0 < len(target) <= MAX_CHARACTERS:
        raise CapError(f"The answer must be one text, of 1 to {MAX_CHARACTERS:,} characters.")
    check_unicode("answer", target)
    tokenizer = model.tokenizer.framed(wording.start_token, wording.chat_template, wording.prefill)
    [ids] = tokenizer.target_ids([prompt], [target], wording.joint, any_length=True)
    if not ids:
        raise CapError(f"The answer {target[:40]!r} adds no token to the prompt. Give another.")
    if model.kind == "masked" and len(ids) > 1:
        raise CapError(
            f"The answer {target[:40]!r} is {len(ids)} tokens, and a masked model fills only one. "
            "Give a shorter one."
        )
    return ids


def _likeliest(model: LanguageModel, logits: Tensor, top: int) -> tuple[Prediction, ...]:
    best = logits.softmax(-1).topk(min(top, len(logits)))
    return tuple(
        Prediction(token, model.tokenizer.token_text(token), probability)
        for token, probability in zip(best.indices.tolist(), best.values.tolist(), strict=True)
    )


def _text(model: LanguageModel, written: Ids) -> str:
    text = model.tokenizer.decode(*written)
    return text if model.kind == "causal" else text.lstrip()
