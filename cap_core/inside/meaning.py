"""What a span's vector reads as at each layer, and the chances of meanings that are offered."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cap_core.engine.edits import Protocol
from cap_core.inside.decoders import encode
from cap_core.inside.echoes import find_readings
from cap_core.inside.frames import SlotFrame, span_vectors
from cap_core.inside.options import DEFAULT_FRAME, DEFAULT_MODEL, MeaningOptions
from cap_core.inside.readability import can_be_read, readable_layers
from cap_core.inside.results import Meaning, Reading
from cap_core.inside.spans import GivenSpan, token_span
from cap_core.models.language_model import LanguageModel
from cap_core.models.layers import check_layers

_VECTORS_AT_ONCE = 64
"""Enough for an efficient batch, and few enough that the first meanings come soon."""


def read_meanings(
    model: LanguageModel,
    prompt: str,
    spans: Sequence[GivenSpan],
    options: MeaningOptions | None = None,
    layers: Sequence[int] | None = None,
    own_protocol: Protocol | None = None,
) -> Iterator[Meaning]:
    """The meaning of each span in turn, at the given layers or else at all."""
    options = options or MeaningOptions()
    tokens = encode(model, prompt, "prompt")
    found = [token_span(tokens, span) for span in spans]
    layers = _layers(model, layers)
    frame, candidates = SlotFrame(model, options.frame_text), options.candidate_list
    readable = readable_layers(model, options.frame_text)
    unreadable = _unreadable_notes(model, options.frame_text)

    n_spans = max(1, _VECTORS_AT_ONCE // len(layers))
    for start in range(0, len(found), n_spans):
        batch = found[start : start + n_spans]
        places = [(tokens.ids, span.positions) for span in batch]
        by_span = span_vectors(model, places, [own_protocol or options.protocol], layers)
        vectors = [vector for [own] in by_span for vector in own]
        scores = frame.score(vectors, candidates) if candidates else [[] for _ in vectors]
        lines = frame.write(vectors)
        real = find_readings(model, frame, vectors, lines, readable)
        readings = [
            Reading(
                layer=layer,
                text=written.text if n in real else None,
                written=written.text,
                is_cut_short=written.is_cut_short,
                readable=layer in readable,
                log_probabilities=dict(zip(candidates, score, strict=True)),
            )
            for n, ((layer, _), written, score) in enumerate(
                zip(vectors, lines, scores, strict=True)
            )
        ]
        for n, span in enumerate(batch):
            own = readings[n * len(layers) : (n + 1) * len(layers)]
            yield Meaning(
                model=model.info.name,
                n_layers=model.n_layers,
                notes=(*unreadable, *span.notes),
                prompt=prompt,
                span=span.text,
                characters=span.characters,
                protocol="pooled vector" if own_protocol else options.protocol,
                frame=options.frame_text,
                layers=tuple(own),
            )


class CandidateQuery(NamedTuple):
    prompt: str
    span: GivenSpan
    candidates: Sequence[str]


def score_candidates(
    model: LanguageModel,
    queries: Sequence[CandidateQuery],
    protocols: Sequence[Protocol] = ("last", "mean"),
    frames: Sequence[str] = (DEFAULT_FRAME,),
    layers: Sequence[int] | None = None,
) -> Iterator[NDArray[np.float64]]:
    """For each query, log-probabilities as ``[frame, protocol, layer, candidate]``.

    No text is written, and the frames are not checked on plain words.
    """
    layers = _layers(model, layers)
    slot_frames = [SlotFrame(model, frame) for frame in frames]
    for prompt, span, candidates in queries:
        tokens = encode(model, prompt, "prompt")
        place = (tokens.ids, token_span(tokens, span).positions)
        [by_protocol] = span_vectors(model, [place], protocols, layers)
        vectors = [vector for own in by_protocol for vector in own]
        scores = np.array([frame.score(vectors, candidates) for frame in slot_frames])
        yield scores.reshape(len(frames), len(protocols), len(layers), len(candidates))


def _layers(model: LanguageModel, chosen: Sequence[int] | None) -> Sequence[int]:
    n_layers = model.n_layers
    check_layers(chosen or (), n_layers)
    return chosen or range(n_layers)


def _unreadable_notes(model: LanguageModel, frame: str) -> list[str]:
    if can_be_read(model, frame):
        return []
    name = model.info.name
    return [
        f"{name} cannot be read with this frame: plain English words such as “dog” are read "
        f"rightly at only {len(readable_layers(model, frame))} of its {model.n_layers} layers. The "
        "other layers tell nothing of the span's meaning. "
        + (
            "Try another frame."
            if name == DEFAULT_MODEL
            else f"Try another frame, or {DEFAULT_MODEL}."
        )
    ]
