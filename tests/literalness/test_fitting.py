"""Fitting and testing the score's weights."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
import tiny
from scipy import stats
from sklearn.metrics import f1_score

import cap_core
from cap_core.corpora import idiom_sets, resources
from cap_core.corpora.fetching import locate
from cap_core.literalness import accuracy as tests
from cap_core.literalness.fitting import fit_readout
from cap_core.literalness.judgements import (
    N_FOLDS,
    NEUTRAL_SENTENCES,
    Judged,
    Judgements,
    phrase_groups,
)
from cap_core.literalness.measures import result_of, value_of
from cap_core.models.provenance import ModelInfo

N_PHRASES = 60
ENCODER = ModelInfo(name="none", revision="none", family="none", n_layers=3)


@pytest.fixture
def rated_sets(chip):
    names = ("SEMEVAL", "EPIE", "NCTTI", "REDDY_2011", "REDDY_2016")
    for resource in (getattr(resources, name) for name in names):
        if not locate(resource):
            pytest.skip(f"{resource.title} is not on disk: see docs/settings.md")


def planted():
    """Only the top band shows literalness, and it shows nothing of CHIP's ratings.

    Those can be learnt by heart instead, as each phrase has a coordinate of its own.
    """
    random = np.random.default_rng(0)

    def judged(rows):
        rows = pd.DataFrame(rows)
        rows = rows.assign(phrase=rows["item"], group=rows["item"], fold=rows["item"] % N_FOLDS)
        vectors = 0.1 * random.normal(size=(len(rows), 2, 1 + N_PHRASES)).astype(np.float32)
        is_chip = (rows["test"] == tests.CHIP).to_numpy()
        vectors[:, 1, 0] += np.where(is_chip, 0.5, rows["literal"])
        vectors[is_chip, :, 1 + rows["item"][is_chip]] += 3
        return Judged(rows.assign(phrase_literal=rows["literal"]), vectors)

    uses, rated_words, all_words = [], [], []
    for item in range(N_PHRASES):
        real = {"item": item, "neutral_sentence": ""}
        for test in (tests.SEMEVAL, tests.EPIE) if item < 10 else ():
            uses += [real | {"test": test, "literal": label} for label in (0, 0, 1, 1)]
        uses.append(real | {"test": tests.NCTTI_SENTENCES, "literal": random.random()})
        for test in (tests.NCTTI_ALONE, tests.CHIP):
            alone = {"item": item, "test": test, "literal": random.random()}
            uses += [alone | {"neutral_sentence": neutral} for neutral in NEUTRAL_SENTENCES]
        rated = {"item": item, "test": tests.NCTTI_SENTENCES}
        rated_words += [rated | {"word": word, "literal": random.random()} for word in (0, 1)]
        for at, literal in enumerate([1, 1, 0, 0, 1, 1, 1]):
            word = {"literal": literal, "follows": at > 0, "in_phrase": not literal}
            word["is_clitic"] = False
            all_words.append({"item": item, "use": item, "test": tests.EPIE} | word)
    return Judgements(judged(uses), judged(rated_words), judged(all_words))


@pytest.mark.slow
def test_what_is_planted_is_found_and_what_is_learnt_by_heart_does_not_count():
    fitted = fit_readout(planted(), ENCODER)
    values = {test: value_of(test, rows) for test, rows in fitted.held_out.items()}
    assert abs(values.pop(tests.CHIP)) < 0.3
    assert len(values) == 6
    assert min(values.values()) > 0.8
    assert not any(fitted.readout.word.by_band[0])


def test_a_phrase_is_held_out_with_its_other_spellings_and_its_matches():
    chip = pd.DataFrame({"phrase": ["gravy train", "music school"], "idiom": "gravy train"})
    together = [
        ["spill [pron] beans", "spilling the beans", "Spill the beans"],
        ["bottom line", "[pron] bottom line is", "bottom line figure"],
        ["gravy train", "music school", "ride the gravy train"],
        ["line manager"],
    ]
    groups = phrase_groups([phrase for phrases in together for phrase in phrases], chip)
    names = [{groups[phrase] for phrase in phrases} for phrases in together]
    assert [len(each) for each in names] == [1] * 4
    assert len(set.union(*names)) == 4


def test_the_measures_are_those_of_other_libraries():
    random = np.random.default_rng(1)
    literal = np.tile([0, 0, 0, 1, 1], 30)
    rows = pd.DataFrame({"phrase": np.repeat(range(30), 5), "literal": literal})
    rows["score"] = literal + random.normal(size=150) + 10 * rows["phrase"]
    rows.loc[3, "literal"] = 0  # which leaves the first phrase with too few literal uses
    wins = [
        stats.mannwhitneyu(row[3:], row[:3]).statistic
        for row in rows["score"].to_numpy().reshape(30, 5)
    ]
    found = result_of(tests.EPIE, "any", rows)
    assert (found.value, found.n) == (pytest.approx(np.mean(wins[1:]) / 6), 29)
    student = stats.ttest_1samp(np.divide(wins[1:], 6), 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(student, abs=0.02)

    words = rows.assign(
        score=random.integers(2, size=150), use=rows["phrase"], group=rows["phrase"]
    )
    expected = f1_score(words["literal"], words["score"], pos_label=0)
    assert result_of(tests.FINDING, "any", words).value == pytest.approx(expected)


def test_the_stored_figure_for_chip_follows_from_the_stored_scores(chip):
    human, stored = chip.human(), tests.accuracy()
    rho = stats.spearmanr(human, pd.Series(stored.chip_scores)[human.index]).statistic
    assert stored.result(tests.CHIP).value == pytest.approx(rho, abs=1e-4)


@pytest.mark.usefixtures("rated_sets")
def test_the_sets_are_read_the_right_way_round():
    epie, words = idiom_sets.epie_uses(), idiom_sets.reddy_words().set_index(["phrase", "word"])
    first = epie.iloc[0]
    assert (first.sentence[first.start : first.end], first.literal) == ("keeps an eye on", 0)
    assert (len(epie), len(idiom_sets.semeval_uses()), len(words)) == (3136, 3327, 360)
    for phrase, literal_word in (("game plan", 1), ("armchair critic", 1), ("night owl", 0)):
        assert words["literal"][phrase].idxmax() == literal_word


@pytest.mark.slow
@pytest.mark.usefixtures("rated_sets")
def test_another_encoder_is_refused_until_it_is_fitted_and_again_if_it_changes(
    cli, tiny_encoders, tmp_path
):
    folder = shutil.copytree(tiny_encoders["bert"], tmp_path / "mine")
    with pytest.raises(cap_core.CapError, match="fit-score"):
        cap_core.score(["red tape"], model=folder)
    code, out, _ = cli("fit-score", folder)
    assert code == 0
    results = pd.read_csv(io.StringIO(out)).set_index("test")
    assert len(results) == 7
    assert results.loc[tests.CHIP, "value"] < 0.25  # its weights are random
    assert 0 < cap_core.score(["red tape"], model=folder)["score"][0] < 1
    tiny.save_encoder("roberta", folder)
    with pytest.raises(cap_core.CapError, match="has changed"):
        cap_core.score(["red tape"], model=folder)
