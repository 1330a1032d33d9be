"""Score a visitor's phrases and texts: from what is stored, or in turns in the models' queue."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from cap_core.base.errors import CapError
from cap_core.base.notices import Notice, listening, tell
from cap_core.base.settings import PROGRAM
from cap_core.literalness.options import ScoreSettings
from cap_core.literalness.readout import readout_for
from cap_core.literalness.scored import Asked, MarkedText, Scored, stored_phrases, stored_texts

from ..runtime import loaders
from ..runtime.access import is_owner
from ..runtime.background import IMPORTING
from .waiting import in_turn, watch

if TYPE_CHECKING:
    from cap_core.literalness.scorer import Scorer
    from cap_core.models.encoder import Encoder

Item = TypeVar("Item", bound=Hashable)
Answer = TypeVar("Answer")

_MOST_ROWS, _MOST_FOR_THE_OWNER = 600, 6000
_CHARACTERS_A_TURN, _LEAST_CHARACTERS = 6000, 50
"""A turn is short, so that other visitors get theirs between."""
_ENGLISH = ScoreSettings()


def scores_for(
    asked: Sequence[Asked], settings: ScoreSettings = _ENGLISH
) -> list[Scored | None] | None:
    """The phrases' scores, or None while the model loads or the queue is full."""
    if settings.is_multilingual and not is_owner():
        raise CapError(f"Other languages need another model. Run “{PROGRAM} score” on the server.")
    most = _MOST_FOR_THE_OWNER if is_owner() else _MOST_ROWS
    if sum(len(sentences) or 1 for _, sentences in set(asked)) > most:
        raise CapError(
            f"This page scores {most:,} phrases at a time. Give fewer, or run “{PROGRAM} score "
            "FILE”."
        )

    def score(part: Sequence[Asked], scorer: "Scorer") -> Sequence[Scored | None]:
        with IMPORTING:
            from cap_core.literalness.scoring import score_phrases
        return score_phrases(part, settings, scorer)

    stored = stored_phrases() if settings == _ENGLISH else {}
    return _answers(asked, stored, score, settings)


def texts_with_idioms(texts: Sequence[str]) -> list[MarkedText] | None:
    """English texts with their idioms. None while the model loads, or if the queue is full."""

    def mark(part: Sequence[str], scorer: "Scorer") -> Sequence[MarkedText]:
        with IMPORTING:
            from cap_core.literalness.idioms import mark_text
        return [mark_text(text, scorer) for text in part]

    return _answers(texts, stored_texts(), mark, _ENGLISH)


def _answers(
    items: Sequence[Item],
    stored: Mapping[Item, Answer],
    answer: Callable[[Sequence[Item], "Scorer"], Sequence[Answer]],
    settings: ScoreSettings,
) -> list[Answer] | None:
    found = dict(stored)
    missing = [item for item in dict.fromkeys(items) if item not in found]
    if not missing:
        return [found[item] for item in items]
    readout = readout_for(settings)
    job = loaders.encoder(readout.encoder.name, readout.encoder.revision)
    if (encoder := job.result) is None:
        watch(job, "encoder")
        return None

    def work(part: Sequence[Item], loaded: "Encoder") -> tuple[Sequence[Answer], list[Notice]]:
        with IMPORTING:
            from cap_core.literalness.scorer import Scorer
        with listening() as heard:
            return answer(part, Scorer(loaded, readout)), heard

    for part in _turns(missing):
        doing = f"Reading the sentences… {(len(found) - len(stored)) / len(missing):.0%}"
        done = in_turn(("score", part, settings), partial(work, part, encoder), doing, "score")
        if done is None:
            return None
        answers, heard = done
        for told in heard:
            tell(told)
        found.update(zip(part, answers, strict=True))
    return [found[item] for item in items]


def _turns(items: Sequence[Item]) -> Iterator[tuple[Item, ...]]:
    part: list[Item] = []
    size = 0
    for item in items:
        part.append(item)
        size += max(len(str(item)), _LEAST_CHARACTERS)
        if size >= _CHARACTERS_A_TURN:
            yield tuple(part)
            part, size = [], 0
    if part:
        yield tuple(part)
