"""Pool one prompt: at one setting with ``cap``, or at many with ``trace``."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from torch import Tensor

from cap_core.errors import CapError, check_choice
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.choices import PROTOCOLS, check_layers
from cap_core.pooling.forward import clean_pass, pooled_logits
from cap_core.pooling.scores import score
from cap_core.results.trace import Outcome, Prediction, Trace
from cap_core.text.prompts import check_unicode, continuation
from cap_core.text.segment import Segmenter
from cap_core.text.tokens import Span, Tokens, tile
from cap_core.text.tree import Parse


@dataclass(frozen=True)
class CapResult:
    tokens: tuple[str, ...]
    spans: tuple[Span, ...]
    """``[start, end)`` token ranges that tile the prompt."""
    clean: tuple[Prediction, ...]
    pooled: tuple[Prediction, ...]


def cap(
    model: LanguageModel,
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
) -> CapResult:
    """Predict the next token with and without pooling.

    Args:
        model: From ``load_model``.
        prompt: Used as typed.
        layer: Pool the residual stream entering this block, counted from 0.
        protocol: ``max``, ``mean``, ``sum``, ``last`` or ``first``.
        level: ``word``, ``phrase``, or their size-matched controls ``random`` and
            ``random-phrase``.
        depth: Phrases lie this far below the root of the parse.
        join_last_token: Let the last token join its phrase instead of standing alone.
        seed: Places random spans.
        spans: ``[start, end)`` token ranges to pool in place of a level's. Tokens that they
            leave out stay as they are.
        top: How many predictions to return.
    """
    check_choice("protocol", protocol, PROTOCOLS)
    check_layers([layer], model.info.n_layers)
    if top < 1:
        raise CapError(f"Ask for at least 1 prediction, not {top}.")
    segmenter = Segmenter(level, depth, join_last_token, seed)
    tokens = model.tokenizer.encode(prompt)
    if spans is not None:
        groups = tile(spans, len(tokens))
    else:
        groups = segmenter.spans(tokens, _parse(prompt) if segmenter.needs_parse else ())
    run = trace(model, tokens, groups, layers=[layer], protocols=[protocol], top=top)
    return CapResult(tokens.pieces(), groups, run.clean.top, run.pooled[protocol][layer].top)


def trace(
    model: LanguageModel,
    tokens: Tokens,
    spans: tuple[Span, ...],
    answer_id: int | None = None,
    *,
    layers: Sequence[int] | None = None,
    protocols: Sequence[str] = PROTOCOLS,
    top: int = 8,
) -> Trace:
    """Follow an answer, by default the model's own, through every layer and protocol."""
    layers = layers or range(model.info.n_layers)
    clean = clean_pass(model, [tokens.ids], layers)
    [(_, pooled)] = pooled_logits(model, clean, [(0, spans)], layers, protocols)
    answer = int(clean.logits[0].argmax()) if answer_id is None else answer_id

    def outcomes(logits: Tensor) -> list[Outcome]:
        scores = score(logits, clean.logits[0], answer)
        best = logits.softmax(-1).topk(min(top, logits.shape[-1]))
        return [
            Outcome(
                top=tuple(
                    Prediction(token_id, model.tokenizer.decode(token_id), probability)
                    for token_id, probability in zip(ids, probabilities, strict=True)
                ),
                answer_probability=scores.target_probability[row],
                answer_rank=scores.target_rank[row],
                kl=scores.kl[row],
            )
            for row, (ids, probabilities) in enumerate(
                zip(best.indices.tolist(), best.values.tolist(), strict=True)
            )
        ]

    runs = dict(zip(product(layers, protocols), outcomes(pooled.flatten(0, 1)), strict=True))
    return Trace(
        spans=spans,
        answer_id=answer,
        answer=model.tokenizer.decode(answer),
        clean=outcomes(clean.logits)[0],
        pooled={p: {layer: runs[layer, p] for layer in layers} for p in protocols},
    )


def answer_token(model: LanguageModel, prompt: str, answer: str) -> int:
    """The token for an expected answer, which must be a single one."""
    check_unicode("answer", answer)
    [token_id] = model.tokenizer.next_ids([prompt], [continuation(prompt, answer)])
    if token_id is None:
        raise CapError(
            "The expected answer is not a single token for this model, so it cannot be scored. "
            "Try a shorter word, or leave it empty to follow the model's own answer."
        )
    return token_id


def _parse(prompt: str) -> Parse:
    from cap_core.text.spacy_parser import default_parser  # spaCy takes seconds to import

    return default_parser().parse([prompt])[0]
