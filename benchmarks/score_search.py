"""Choose, test and store the score of a phrase, by the rules in docs/method/literalness.md."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from wordfreq import zipf_frequency

from benchmarks import score_choosing as choosing
from benchmarks.rated_sets import N_FOLDS
from benchmarks.score_choosing import Sample
from benchmarks.score_evidence import ANY, ENCODERS, ROBERTA, WIDER, WRITER, Evidence
from cap_core import score
from cap_core.base.correlation import Correlation, spearman
from cap_core.base.records import Record
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.jobs.comparison import compare_with_people
from cap_core.literalness import scored
from cap_core.literalness.crude import masked
from cap_core.literalness.measures import DEPTHS, calibrate
from cap_core.literalness.scoring import Models, score_phrases
from cap_core.literalness.vectors import Reader
from cap_core.models.encoder import load_encoder
from cap_core.models.loading import load_model
from cap_core.ratings.chip import get_chip
from cap_core.ratings.model_scores import pairs_of, pairs_sha256
from cap_core.results import score_evaluation as names
from cap_core.results.score_evaluation import CHIP, NCTTI, REAL, SENTENCES, ScoreEvaluation
from cap_core.spec.probe import ProbeSettings
from cap_core.spec.score import MULTILINGUAL, ScoreSettings
from precompute.terminal import show_progress

FORMULAS = ((REAL,), (NCTTI, CHIP))
"""The tests that share a formula."""
Choice = tuple[str, list[choosing.Fitted]]


def choose(samples: Mapping[str, Sample], wider: bool = False) -> Choice:
    """The encoder, with a formula for real sentences and one for sampled ones."""
    tried = []
    for encoder in ENCODERS[: 1 if wider else None]:
        allowed = {ANY, WRITER, encoder, *([WIDER, *ENCODERS] if wider else [])}
        formulas, total = [], 0.0
        for tests in FORMULAS:
            own = [samples[test] for test in tests]
            columns, rho = choosing.choose(own, [c for c in own[0].measures if c[0] in allowed])
            formulas.append(choosing.fit(own, columns))
            total += rho
        tried.append((total, (encoder, formulas)))
    return max(tried, key=lambda each: each[0])[1]


def by_fold(samples: Mapping[str, Sample], wider: bool = False) -> Iterator[Choice]:
    for fold in range(N_FOLDS):
        yield choose({t: s.where(s.rated["fold"] != fold) for t, s in samples.items()}, wider)


def held_out(
    choices: list[Choice], test: str, uses: pd.DataFrame, rated: pd.DataFrame
) -> pd.Series:
    """For each use, by the formula that did not see its phrase."""
    scores, folds = pd.Series(np.nan, uses.index), rated["fold"][uses.index].to_numpy()
    for fold, (_, formulas) in enumerate(choices):
        scores[folds == fold] = formulas[test != REAL].scores(uses[folds == fold]).to_numpy()
    return scores


def over_compounds(scores: pd.Series, sentences: pd.DataFrame) -> Correlation:
    """A compound's sentences are not independent, so whole compounds are resampled."""
    x, y = scores.to_numpy(), sentences["human"].to_numpy()
    rows = list(sentences.groupby("item").indices.values())

    def rho(drawn: Any) -> float:
        at = np.concatenate([rows[n] for n in drawn])
        return float(stats.spearmanr(x[at], y[at])[0])

    spread = stats.bootstrap([np.arange(len(rows))], rho, n_resamples=1000, method="basic", rng=0)
    low, high = spread.confidence_interval
    return spearman(pd.Series(x), pd.Series(y))._replace(low=low, high=high)


def store(name: str, record: Record) -> None:
    scored.FOLDER.mkdir(exist_ok=True)
    (scored.FOLDER / f"{name}.json").write_text(record.model_dump_json() + "\n", encoding="utf-8")


def ship(choice: Choice, evidence: Evidence) -> None:
    """The product must know the chosen measures: see cap_core/literalness/measures.py."""
    encoder = load_encoder(choice[0])
    real, sampled = (
        scored.Formula(
            level=fit.level,
            weights=dict(zip(fit.names, fit.weights, strict=True)),
            means=dict(zip(fit.names, fit.means, strict=True)),
        )
        for fit in choice[1]
    )
    calibration = calibrate(Reader(encoder, DEPTHS), evidence.reference)
    sampler = load_model(DEFAULT_MODEL).info
    fitted = scored.Fitted(
        encoder=encoder.info, sampler=sampler, real=real, sampled=sampled, calibration=calibration
    )
    store("formula", fitted)
    starter = [(phrase, ()) for phrase in dict.fromkeys(use.phrase for use in evidence.reference)]
    found = score_phrases(starter, settings := ScoreSettings(), Models(settings))
    known = (
        s.model_copy(update={"sentences": tuple(map(masked, s.sentences))}) for s in found if s
    )
    store("reference", scored.Reference(phrases=tuple(known)))


def main() -> None:
    with show_progress() as progress:
        evidence = Evidence(progress)
        uses = {test: evidence.measures(test) for test in evidence.rated}
    rated, sentences = evidence.rated, evidence.sentences
    samples = {t: Sample(uses[t].groupby(level=0).mean().loc[r.index], r) for t, r in rated.items()}
    ship(choose(samples), evidence)

    choices = {names.USE: list(by_fold(samples)), names.WIDER: list(by_fold(samples, wider=True))}
    scores = {t: {m: held_out(c, t, uses[t], rated[t]) for m, c in choices.items()} for t in rated}
    other = score(sentences[["phrase", "sentence"]], model=MULTILINGUAL)["score"]
    scores[REAL][names.OTHER_MODEL] = other.set_axis(uses[REAL].index)
    phrases = rated[NCTTI]["phrase"]
    probe = score(phrases.to_frame(), method="probe")["score"]
    frequency = phrases.map(lambda phrase: zipf_frequency(phrase, "en"))
    for test in (REAL, NCTTI):
        scores[test] |= {names.PROBE: probe, names.FREQUENCY: frequency}
        for method in (names.PROBE, names.FREQUENCY):
            scores[test][method] = scores[test][method][uses[test].index]
    means = {t: {m: s.groupby(level=0).mean() for m, s in scores[t].items()} for t in rated}
    found = {t: {m: spearman(s, rated[t]["human"]) for m, s in means[t].items()} for t in rated}
    found[SENTENCES] = {m: over_compounds(s, sentences) for m, s in scores[REAL].items()}

    paper = compare_with_people(get_chip(), ProbeSettings.checked(model=ROBERTA))
    [row] = [r for r in paper["scores"] if (r["representation"], r["probe"]) == ("cls", "aff")]
    fields = ("spearman", "spearman_ci_low", "spearman_ci_high", "p", "n")
    found[CHIP][names.PROBE] = Correlation(*(row[field] for field in fields))
    found[CHIP][names.FREQUENCY] = Correlation(**paper["human"]["frequency"])

    ours = sentences.assign(score=scores[REAL][names.USE].to_numpy())[["human", "score"]]
    apart = ours - ours.groupby(sentences["item"]).transform("mean")
    several = sentences["item"].duplicated(keep=False)
    within = sentences.assign(human=apart["human"])[several]
    evaluation = ScoreEvaluation(
        found={test: found[test] for test in (REAL, SENTENCES, NCTTI, CHIP)},
        within_compounds=over_compounds(apart["score"][several], within),
        ceiling=tuple(paper["ceiling"].values()),
        held_out={test: means[test][names.USE].round(6).to_dict() for test in rated},
        chip_sha256=pairs_sha256(pairs_of(get_chip().phrases)),
        chosen=tuple(
            (encoder, real.names, sampled.names) for encoder, (real, sampled) in choices[names.USE]
        ),
        candidates={
            test: measures.corrwith(own["human"], method="spearman")
            .set_axis(measures.columns.map(": ".join))
            .round(3)
            .to_dict()
            for test, (measures, own) in samples.items()
        },
    )
    store("evaluation", evaluation)
    print(evaluation.table().round(3).to_string(index=False))
    print("Among the sentences of one compound:", evaluation.within_compounds)


if __name__ == "__main__":
    main()
