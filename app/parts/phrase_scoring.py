"""Score a visitor's phrases: from what is stored, or a few at a time in the models' queue."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.notices import Notice, listening, tell
from cap_core.base.settings import PROGRAM
from cap_core.literalness.scored import Asked, Scored, fitted, reference
from cap_core.spec.score import N_SAMPLED, ScoreSettings

from ..runtime import loaders
from ..runtime.access import is_owner
from ..runtime.background import IMPORTING
from .waiting import in_turn, watch

_MOST_SENTENCES, _MOST_FOR_THE_OWNER, _A_TURN = 600, 6000, 60
"""A phrase without a sentence counts as the many that are written for it."""
_ENGLISH = ScoreSettings()


def scored_here(
    asked: Sequence[Asked], settings: ScoreSettings = _ENGLISH
) -> list[Scored | None] | None:
    """None while a model loads, or if the queue is full."""
    if settings.model and not is_owner():
        raise CapError(f"Other languages need another model. Run “{PROGRAM} score” on the server.")
    stored = reference() if settings == _ENGLISH else {}
    found: dict[Asked, Scored | None] = {(p, ()): each for p, each in stored.items()}
    missing = [each for each in dict.fromkeys(asked) if each not in found]
    most = _MOST_FOR_THE_OWNER if is_owner() else _MOST_SENTENCES
    if sum(map(_cost, missing)) > most:
        raise CapError(
            f"This page takes {most // N_SAMPLED} phrases, or {most:,} with their sentences. Give "
            f"fewer, or run “{PROGRAM} score FILE”."
        )
    if missing and (models := _models(settings, any(not own for _, own in missing))) is None:
        return None
    done = 0
    while part := _next_part(missing[done:]):
        doing = f"Reading the sentences… {done / len(missing):.0%}"
        answer = in_turn(("score", part, settings), partial(_work, part, settings, models), doing)
        if answer is None:
            return None
        for told in answer[1]:
            tell(told)
        found |= zip(part, answer[0], strict=True)
        done += len(part)
    return [found[each] for each in asked]


def _cost(asked: Asked) -> int:
    return len(asked[1]) or N_SAMPLED


def _next_part(left: Sequence[Asked]) -> tuple[Asked, ...]:
    """Small enough that other visitors get their turns between."""
    part: list[Asked] = []
    for each in left:
        if sum(map(_cost, part)) < _A_TURN:
            part.append(each)
    return tuple(part)


def _models(settings: ScoreSettings, needs_sampler: bool) -> dict[str, Any] | None:
    ours = fitted().encoder
    named = (settings.model, None) if settings.model else (ours.name, ours.revision)
    jobs: dict[str, Any] = {"encoder": loaders.encoder(*named)}
    if needs_sampler:
        jobs["sampler"] = loaders.language_model(fitted().sampler.name)
    # Kept by the visitor meanwhile, or under a tight budget each would unload the other for ever.
    held = st.session_state.setdefault(slot := f"scoring with {settings.model}", {})
    for name, job in jobs.items():
        if (model := held.get(name) or job.result) is None:
            watch(job, name)
            return None
        held[name] = model
    return dict(st.session_state.pop(slot))


def _work(
    part: Sequence[Asked], settings: ScoreSettings, loaded: Any
) -> tuple[list[Scored | None], list[Notice]]:
    with IMPORTING:
        from cap_core.literalness.scoring import Models, score_phrases
    models = Models(settings)
    vars(models).update(loaded)
    with listening() as heard:
        return score_phrases(part, settings, models), heard
