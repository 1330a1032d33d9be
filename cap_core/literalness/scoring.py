"""Score phrases in their own sentences, in a corpus's, or in sampled ones."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from cap_core.base.notices import note, warn
from cap_core.base.progress import Progress, silent
from cap_core.base.tables.roles import listed
from cap_core.literalness.corpus import find_sentences
from cap_core.literalness.measures import Measurer
from cap_core.literalness.memo import remembered
from cap_core.literalness.sampling import sampled
from cap_core.literalness.scored import Asked, Scored, Source, fitted
from cap_core.literalness.uses import MOST_INSERTED, Finder, Use, words_of
from cap_core.models.encoder import Encoder, load_encoder
from cap_core.models.language_model import LanguageModel
from cap_core.models.loading import load_named
from cap_core.spec.score import MULTILINGUAL, N_FOUND, N_SAMPLED, ScoreSettings
from cap_core.text.doubts import warn_of_language, warn_of_unknown

_USES_AT_ONCE, _FEWEST_WORDS = 512, 6


class Models:
    """Each is loaded when it is first needed, unless it has been set."""

    def __init__(
        self, settings: ScoreSettings, device: str = "auto", progress: Progress = silent
    ) -> None:
        self._settings, self._device, self._progress = settings, device, progress

    @cached_property
    def encoder(self) -> Encoder:
        ours, name = fitted().encoder, self._settings.model
        name = name or (ours.name if self._settings.language in ("en", "none") else MULTILINGUAL)
        revision = ours.revision if name == ours.name else None
        return load_encoder(name, device=self._device, progress=self._progress, revision=revision)

    @cached_property
    def sampler(self) -> LanguageModel:
        return load_named(self._settings.sampler, self._device, "float32", self._progress)


def score_phrases(
    asked: Sequence[Asked], settings: ScoreSettings, models: Models, progress: Progress = silent
) -> list[Scored | None]:
    """None for a phrase of fewer than two words. No score depends on the other phrases."""
    if short := [phrase for phrase, _ in asked if len(words_of(phrase)) < 2]:
        warn(
            f"Not scored, as a phrase needs two words or more ({len(short):,}): {listed(short)}. "
            "If one has several parts, put a space between them."
        )
    finder = Finder((phrase for phrase, _ in asked), settings.language)
    own = {each: _own_uses(finder, *each) for each in asked if len(words_of(each[0])) > 1}
    _warn_of_own(own)
    bare = list(dict.fromkeys(each[0] for each, uses in own.items() if not uses))
    others = _other_uses(bare, finder, settings, models, progress)
    evidence: dict[Asked, tuple[Source, list[Use]]]
    evidence = {each: ("own", uses) if uses else others[each[0]] for each, uses in own.items()}
    if evidence:
        _warn_of_text([use for source, uses in evidence.values() for use in uses[:1]], models)
    found = _scored(list(evidence.values()), models, settings.language, progress)
    scored = dict(zip(evidence, found, strict=True))
    return [scored.get(each) for each in asked]


def _own_uses(finder: Finder, phrase: str, sentences: Sequence[str]) -> list[Use]:
    uses = (finder.use(phrase, sentence) for sentence in sentences)
    return [use for use in uses if words_of(use.context)]


def _other_uses(
    phrases: list[str], finder: Finder, settings: ScoreSettings, models: Models, progress: Progress
) -> dict[str, tuple[Source, list[Use]]]:
    found: dict[str, list[str]] = {}
    if settings.corpus and phrases:
        n = settings.sentences or N_FOUND
        found = find_sentences(Path(settings.corpus), phrases, finder, n, progress)
    elif settings.corpus:
        note("The corpus was not read, as every phrase has its own sentence.")
    written: dict[str, list[str]] = {}
    if missing := [phrase for phrase in phrases if not found.get(phrase)]:
        if settings.corpus:
            warn(f"Not in the corpus, so sampled ({len(missing):,}): {listed(missing)}.")
        if settings.sampler == ScoreSettings.default("sampler"):
            fix = "Give sentences, a --corpus, or a --sampler that writes that language."
            if settings.language in ("en", "none"):
                warn_of_language(missing, fix, "model that writes the sentences")
            else:
                warn(f"GPT-2 writes only English, so the sampled scores are unreliable. {fix}")
        lower, n = [phrase.lower() for phrase in missing], settings.sentences or N_SAMPLED
        written = sampled(models.sampler, lower, n, settings.seed, progress)
    return {
        p: ("corpus", [finder.use(p, s) for s in found[p]])
        if found.get(p)
        else ("sampled", [finder.use(p, s) for s in written[p.lower()]])
        for p in phrases
    }


def _warn_of_own(own: Mapping[Asked, Sequence[Use]]) -> None:
    if lost := [use.phrase for uses in own.values() for use in uses if not use.places]:
        warn(
            f"Not found in their sentences, so all of each is the context ({len(lost):,}): "
            f"{listed(lost)}. Check those rows, or name their language with --language."
        )
    if apart := [use.phrase for uses in own.values() for use in uses if use.is_scattered]:
        warn(
            f"Scored although their words stand over {MOST_INSERTED} words apart in their "
            f"sentences ({len(apart):,}): {listed(apart)}. Check that those use the phrase."
        )
    sizes = ((p, sum(len(words_of(use.context)) for use in uses)) for (p, _), uses in own.items())
    if thin := [phrase for phrase, n in sizes if 0 < n < _FEWEST_WORDS]:
        warn(
            f"Scored on fewer than {_FEWEST_WORDS} other words, which is little evidence "
            f"({len(thin):,}): {listed(thin)}. Give longer sentences, or none."
        )
    if bare := [phrase for (phrase, given), uses in own.items() if len(uses) < len(given)]:
        warn(f"Sentences passed over, as they hold only their phrase: {listed(bare)}.")


def _warn_of_text(uses: Sequence[Use], models: Models) -> None:
    encoder = models.encoder
    warn_of_unknown((use.phrase for use in uses), encoder.unknown_in, encoder.info.name)
    if encoder.info.name == fitted().encoder.name:
        fix = "Name the language with --language, or choose a multilingual --model."
        warn_of_language((use.sentence for use in uses), fix, "default model")


def _scored(
    evidence: Sequence[tuple[Source, list[Use]]], models: Models, language: str, progress: Progress
) -> Iterator[Scored]:
    if not evidence:
        return
    measurer = Measurer(models.encoder, language, progress)
    Task = tuple[Use, bool]

    def work(missing: list[Task]) -> Iterator[dict[Task, tuple[float, list[float]]]]:
        for real in (True, False):
            uses = [use for use, is_real in missing if is_real == real]
            for part in (
                uses[at : at + _USES_AT_ONCE] for at in range(0, len(uses), _USES_AT_ONCE)
            ):
                found = measurer.scores(part, real)
                yield {(use, real): each for use, each in zip(part, found, strict=True)}

    tasks = [(use, source != "sampled") for source, uses in evidence for use in uses]
    known = remembered("Scoring", measurer.identity, tasks, work, progress)
    for source, uses in evidence:
        scores, closeness = zip(*(known[use, source != "sampled"] for use in uses), strict=True)
        yield Scored(
            phrase=uses[0].phrase,
            source=source,
            sentences=tuple(use.sentence for use in uses),
            scores=scores,
            closeness=tuple(np.mean(closeness, 0).tolist()),
        )
