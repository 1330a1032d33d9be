"""Score phrases in their own sentences, in those of a corpus, or alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cap_core.base.arrays import pieces
from cap_core.base.notices import note, warn
from cap_core.base.progress import Progress, silent
from cap_core.literalness.corpus import find_uses
from cap_core.literalness.options import N_FOUND, ScoreSettings
from cap_core.literalness.scored import Asked, Scored, Source
from cap_core.literalness.scorer import SENTENCES_AT_ONCE, LogOdds, Scorer
from cap_core.literalness.uses import Finder, Use
from cap_core.tables.roles import quoted
from cap_core.text.language_warnings import warn_of_unknown
from cap_core.text.phrase_words import plain_form, words_of

_TOO_SHORT = "a phrase needs two words or more", "If one has several parts, put a space between."
_NOT_FOUND = (
    "the phrase was not found in its sentence",
    "Check the spelling, or put [brackets] around it there. If the text is not English, name its "
    "--language.",
)
_NOT_IN_CORPUS = (
    "the phrase was not found in the corpus",
    "To score phrases without sentences, leave --corpus out.",
)
_FOREIGN = "the text does not look like English", "Name its --language, even if that is en."


class _Evidence(NamedTuple):
    source: Source
    uses: list[Use]


def score_phrases(
    asked: Sequence[Asked], settings: ScoreSettings, scorer: Scorer, progress: Progress = silent
) -> list[Scored | None]:
    """None, with a warning, where a phrase cannot be scored. No score depends on the others."""
    evidence = _gather(asked, settings, scorer, progress)
    encoder = scorer.encoder
    warn_of_unknown((phrase for phrase, _ in evidence), encoder.unknown_in, encoder.info.name)
    uses = {use for each in evidence.values() for use in each.uses}
    ordered = sorted(uses, key=lambda use: (len(use.sentence), use))  # so that little is padded
    n_done, n_characters = 0, sum(len(use.sentence) for use in uses)
    log_odds: dict[Use, LogOdds] = {}
    for piece in pieces(len(ordered), SENTENCES_AT_ONCE):
        progress("Scoring", n_done, n_characters)
        some = ordered[piece]
        found = scorer.read([use.sentence for use in some], [use.places for use in some])
        log_odds.update(zip(some, found, strict=True))
        n_done += sum(len(use.sentence) for use in some)
    return [_scored(evidence[each], log_odds) if each in evidence else None for each in asked]


def neutral_use(phrase: str, neutral_sentence: str, finder: Finder) -> Use | None:
    """The phrase in a sentence that says nothing about it."""
    written = plain_form(phrase)
    if finder.language == "en":
        written = written.lower()  # or the “Red Tape” of a list would be read as a name
    return finder.use(phrase, neutral_sentence.format(f"[{written}]"))


def _gather(
    asked: Sequence[Asked], settings: ScoreSettings, scorer: Scorer, progress: Progress
) -> dict[Asked, _Evidence]:
    """The uses by which each phrase is scored. One that has none is left out."""
    finder = Finder(settings.language_code)
    evidence: dict[Asked, _Evidence] = {}
    unscored: dict[tuple[str, str], list[str]] = {
        why: [] for why in (_TOO_SHORT, _FOREIGN, _NOT_FOUND, _NOT_IN_CORPUS)
    }
    without_sentences: list[Asked] = []
    for each in dict.fromkeys(asked):
        phrase, given = each
        # A "sentence" that holds nothing but the phrase is no context.
        sentences = [sentence for sentence in given if words_of(sentence) != words_of(phrase)]
        if len(words_of(phrase)) < 2:
            unscored[_TOO_SHORT].append(phrase)
        elif any(scorer.cannot_read(text, settings.language) for text in sentences or [phrase]):
            unscored[_FOREIGN].append(phrase)
        elif not sentences:
            without_sentences.append(each)
        else:
            found = [finder.use(phrase, sentence) for sentence in sentences]
            unscored[_NOT_FOUND] += [phrase] * found.count(None)
            evidence[each] = _Evidence("own", [use for use in found if use])

    phrases = list(dict.fromkeys(phrase for phrase, _ in without_sentences))
    if settings.corpus and phrases:
        most = settings.sentences or N_FOUND
        in_corpus = find_uses(Path(settings.corpus), phrases, finder, most, progress)
        unscored[_NOT_IN_CORPUS] = [phrase for phrase in phrases if not in_corpus[phrase]]
        evidence |= {each: _Evidence("corpus", in_corpus[each[0]]) for each in without_sentences}
    elif settings.corpus:
        note("The corpus was not read, as every phrase has its own sentence.")
    else:
        for each in without_sentences:
            if use := neutral_use(each[0], scorer.readout.neutral_sentence, finder):
                evidence[each] = _Evidence("alone", [use])
            else:
                unscored[_NOT_FOUND].append(each[0])

    for (reason, fix), left in unscored.items():
        if left:
            warn(f"No score, as {reason} ({len(left):,}): {quoted(left)}. {fix}")
    return {each: found for each, found in evidence.items() if found.uses}


def _scored(evidence: _Evidence, log_odds: dict[Use, LogOdds]) -> Scored:
    is_alone, phrase = evidence.source == "alone", evidence.uses[0].phrase
    found = [log_odds[use] for use in evidence.uses]
    scores = [expit(np.mean(each.alone if is_alone else each.in_sentence)) for each in found]
    word_scores = np.mean([expit(each.word) for each in found], axis=0)
    return Scored(
        phrase=phrase,
        source=evidence.source,
        sentences=() if is_alone else tuple(use.sentence for use in evidence.uses),
        scores=tuple(scores),
        word_scores=tuple(zip(words_of(phrase), word_scores.tolist(), strict=True)),
    )
