"""Fit the score of a phrase for an encoder, and make all that is shipped with the score."""

from collections.abc import Iterator
from pathlib import Path

from wordfreq import zipf_frequency

from cap_core.base.progress import Progress, silent
from cap_core.base.records import write_record
from cap_core.composition.stored_scores import pairs_of, pairs_sha256
from cap_core.corpora.idiom_sets import reddy_words
from cap_core.literalness import accuracy as tests
from cap_core.literalness.accuracy import ACCURACY_FILE, Accuracy, Performance
from cap_core.literalness.fitting import Fitted, fit_readout
from cap_core.literalness.idioms import mark_text
from cap_core.literalness.judgements import read_judgements, with_vectors
from cap_core.literalness.measures import result_of
from cap_core.literalness.options import PhraseScoreSettings, ScoreSettings
from cap_core.literalness.readout import (
    ENGLISH_ENCODER,
    MULTILINGUAL_ENCODER,
    own_file,
    shipped_file,
)
from cap_core.literalness.score_table import probe_scores, unsplit
from cap_core.literalness.scored import EXAMPLES_FILE, Asked, Examples
from cap_core.literalness.scorer import Scorer
from cap_core.literalness.scoring import score_phrases
from cap_core.models.encoder import Encoder, load_encoder
from cap_core.ratings.chip import get_chip
from cap_core.ratings.dataset import Dataset
from cap_core.ratings.phrase_sets import starter_set
from cap_core.stats import agreement


def fit_score(
    model: str, device: str = "auto", progress: Progress = silent
) -> tuple[Path, list[Performance]]:
    """Store weights for this encoder where ``score`` finds them. Returns their file and tests."""
    fitted, _ = _fit(model, get_chip(progress), device, progress)
    return write_record(own_file(model), fitted.readout), _results(fitted, model)


def make_phrase_score(
    settings: PhraseScoreSettings, out: Path, device: str = "auto", progress: Progress = silent
) -> Path:
    """The weights of both default encoders, their accuracy, and the app's stored examples."""
    chip = get_chip(progress)
    english, encoder = _fit(ENGLISH_ENCODER, chip, device, progress)
    write_record(shipped_file(ENGLISH_ENCODER, out), english.readout)
    write_record(out / EXAMPLES_FILE, _examples(settings, Scorer(encoder, english.readout)))
    multilingual, _ = _fit(MULTILINGUAL_ENCODER, chip, device, progress)
    write_record(shipped_file(MULTILINGUAL_ENCODER, out), multilingual.readout)
    accuracy = Accuracy(
        results=(
            *_results(english, tests.OURS),
            *_results(multilingual, tests.MULTILINGUAL),
            *_baselines(english, chip, device, progress),
        ),
        chip_ceiling=agreement.ceiling(chip.sensible()),
        chip_scores=english.held_out[tests.CHIP].set_index("item")["score"].round(6).to_dict(),
        chip_sha256=pairs_sha256(pairs_of(chip.phrases)),
    )
    write_record(out / ACCURACY_FILE, accuracy)
    return out


def _fit(model: str, chip: Dataset, device: str, progress: Progress) -> tuple[Fitted, Encoder]:
    """Fit the read-outs for one encoder.

    All the data is fetched first, so that a missing set shows before the long part.
    """
    literal = (chip.human() - chip.scale.low) / (chip.scale.high - chip.scale.low)
    rated = chip.phrases[["phrase", "idiom"]].assign(literal=literal).dropna()
    uses, word_ratings = read_judgements(rated, progress), reddy_words(progress)
    encoder = load_encoder(model, device=device, progress=progress)
    judgements = with_vectors(uses, word_ratings, encoder, progress)
    return fit_readout(judgements, encoder.info, progress), encoder


def _results(fitted: Fitted, method: str) -> list[Performance]:
    return [result_of(test, method, rows) for test, rows in fitted.held_out.items()]


def _baselines(
    fitted: Fitted, chip: Dataset, device: str, progress: Progress
) -> Iterator[Performance]:
    """The paper's probe and word frequency, on the same phrases. Neither reads a sentence."""
    compounds = fitted.held_out[tests.NCTTI_ALONE]["phrase"].drop_duplicates()
    by_compound = probe_scores(unsplit(compounds), None, device, progress).set_axis(compounds)
    by_chip_row = probe_scores(chip.phrases, None, device, progress)
    for test in (tests.NCTTI_SENTENCES, tests.NCTTI_ALONE, tests.CHIP):
        rows = fitted.held_out[test]
        probe = (
            rows["item"].map(by_chip_row) if test == tests.CHIP else rows["phrase"].map(by_compound)
        )
        yield result_of(test, tests.PROBE, rows.assign(score=probe))
        frequency = [zipf_frequency(phrase, "en") for phrase in rows["phrase"]]
        yield result_of(test, tests.FREQUENCY, rows.assign(score=frequency))


def _examples(settings: PhraseScoreSettings, scorer: Scorer) -> Examples:
    phrases = [*starter_set().phrases["phrase"], *settings.phrases]
    asked: list[Asked] = [(phrase, ()) for phrase in dict.fromkeys(phrases)]
    asked += [(phrase, (sentence,)) for phrase, sentence in settings.uses]
    found = zip(asked, score_phrases(asked, ScoreSettings(), scorer), strict=True)
    return Examples(
        phrases=tuple((each, scored) for each, scored in found if scored),
        texts=tuple(mark_text(text, scorer) for text in settings.texts),
    )
