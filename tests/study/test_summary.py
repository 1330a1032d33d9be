"""Analyses against SciPy and the package krippendorff, on simulated raters."""

import io
import random
import tomllib
import zipfile

import krippendorff
import numpy as np
import pandas as pd
import pytest
from rating import in_context, rate
from scipy import stats

from cap_core.stats.agreement import split_half
from cap_core.study.decisions import set_excluded
from cap_core.study.rater_items import Response
from cap_core.study.records import read_records
from cap_core.study.storage.database import open_database
from cap_core.study.studies import get_study

QUESTIONS = [
    {"text": "Literal?", "low": 0, "level": "interval"},
    {"text": "And {word}?", "about": "each word", "low": -2, "high": 2},
    {"id": "tone", "kind": "choice", "text": "Tone?", "options": ["kind", "rude", "=neither"]},
    {"id": "note", "kind": "text", "text": "Anything else?", "required": False},
]


@pytest.fixture
def given(tmp_path, monkeypatch):
    """What five raters answered. A sixth is excluded."""
    monkeypatch.setenv("CAP_DATABASE_URL", f"sqlite:///{tmp_path / 'ratings'}")
    database, generator, rows = open_database(), random.Random(0), []
    study = in_context(database, 4, questions=QUESTIONS, repeat_phrases=True, quota=6, checks=0)

    def respond(item):
        lean = int(item.phrase[-1])
        said = {
            "rating": lean + generator.randint(0, 2),
            "tone": QUESTIONS[2]["options"][(lean + generator.randint(0, 1)) % 3],
        }
        said |= {f"rating_word_{n}": lean - generator.randint(1, 2) for n in (1, 2)}
        rows.append(said | {"rater": name, "sentence": item.heading})
        return Response(**said)

    for name in ("secret-a", "secret-b", "secret-c", "secret-d", "secret-e", "secret-x"):
        rate(database, study, name, respond=respond)
    set_excluded(database, study, "secret-x", True)
    return pd.DataFrame(rows).query("rater != 'secret-x'")


def test_the_download_for_a_paper(given, cli, tmp_path):
    assert cli("ratings", "bundle", tmp_path / "paper.zip")[0] == 0
    with zipfile.ZipFile(tmp_path / "paper.zip") as archive:
        files = {name: archive.read(name).decode("utf-8-sig") for name in archive.namelist()}
    assert "secret" not in "".join(files.values())
    design = tomllib.loads(files.pop("design.toml"))
    assert (len(design["questions"]), "completion_code" in design) == (4, False)
    tables = {name: pd.read_csv(io.StringIO(text)) for name, text in files.items()}
    codebook = tables.pop("codebook.csv").dropna()
    assert [*zip(codebook["file"], codebook["column"], strict=True)] == [
        (name, column) for name, table in tables.items() for column in table
    ]
    assert (len(tables["ratings.csv"]), "'=neither" in files["ratings.csv"]) == (72, True)

    for row in tables["means.csv"].itertuples():
        own = given[given["sentence"] == row.sentence]
        assert (row.rating_n, row.rating_word_2_mean) == (
            5,
            pytest.approx(own["rating_word_2"].mean()),
        )
        assert row.tone_share_2 == pytest.approx((own["tone"] == "rude").mean())
        if own["rating"].nunique() > 1:
            ends = np.clip(stats.ttest_1samp(own["rating"], 0).confidence_interval(), 0, 5)
            assert [row.rating_mean_ci_low, row.rating_mean_ci_high] == pytest.approx(ends)

    coded = given.assign(tone=pd.factorize(given["tone"])[0])
    asked = {
        "interval": ["rating"],
        "ordinal": ["rating_word_1", "rating_word_2"],
        "nominal": ["tone"],
    }
    expected = {
        level: krippendorff.alpha(
            coded.pivot(index="rater", columns="sentence", values=columns).to_numpy(float),
            level_of_measurement=level,
        )
        for level, columns in asked.items()
    }
    assert tables["reliability.csv"].set_index("level")["alpha"].to_dict() == pytest.approx(
        expected
    )
    assert f"α = {expected['interval']:.4f}" in cli("ratings", "agreement")[1]
    (tmp_path / "ratings.csv").write_text(files["ratings.csv"], encoding="utf-8")
    flags = "--study", "copy", "--scale", "0-5", "--level", "interval"
    cli("ratings", "import", tmp_path / "ratings.csv", *flags)
    assert f"α = {expected['interval']:.4f}" in cli("ratings", "agreement", *flags[:2])[1]


def test_the_probes_get_one_item_for_each_phrase(given):
    with pytest.warns(match="taken together"):
        dataset = read_records(open_database(), get_study(open_database(), None)).by_phrase()
    expected = given.groupby(given["sentence"].str[4:12])["rating"].mean()
    assert list(dataset.human()) == pytest.approx(list(expected[dataset.phrases["phrase"]]))
    assert dataset.level == "interval"


def test_the_means_are_set_against_any_score(given, cli, tmp_path):
    means = given.groupby("sentence", as_index=False)["rating"].mean()
    scores = means.assign(
        phrase=means["sentence"].str.extract(r"(phrase \d)"), mine=np.sin(range(12))
    )
    bracketed = scores["sentence"].str.replace(r"(phrase \d)", r"[\1]", regex=True)
    scores.drop(columns="rating").assign(sentence=bracketed).to_csv(
        tmp_path / "scores.csv", index=False
    )
    flags = "--against", tmp_path / "scores.csv", "--columns", "score=mine"
    _, table, said = cli("ratings", "means", *flags)
    found = pd.read_csv(io.StringIO(table)).set_index("sentence")["other_score"]
    assert list(found[scores["sentence"]]) == pytest.approx(list(scores["mine"]))
    assert f"is {stats.spearmanr(scores['rating'], scores['mine'])[0]:.3f}" in said
    by_phrase = scores.groupby("phrase")[["rating", "mine"]].mean()
    assert f"is {stats.spearmanr(by_phrase)[0]:.3f}" in said.partition("averaged")[2]


def test_the_means_are_set_against_our_score(given, cli, tmp_path):
    ours = pd.read_csv(io.StringIO(cli("ratings", "means", "--score")[1]))
    ours[["phrase", "sentence"]].to_csv(tmp_path / "items.csv", index=False)
    alone = pd.read_csv(io.StringIO(cli("score", tmp_path / "items.csv")[1]))
    assert list(ours["score"]) == pytest.approx(list(alone["score"]))


@pytest.mark.parametrize("noise", [1, 3])
def test_split_half_finds_the_reliability_that_was_simulated(noise):
    generator, n_raters = np.random.default_rng(0), 8
    values = generator.normal(size=(3000, 1)) + noise * generator.normal(size=(3000, n_raters))
    ratings = pd.DataFrame({"item": np.repeat(range(3000), n_raters), "rating": values.ravel()})
    middle, low, high = split_half(ratings.sample(frac=1, random_state=0))
    assert low < middle == pytest.approx(1 / (1 + noise**2 / n_raters), abs=0.03)
    assert middle < high
    assert np.isnan(split_half(ratings[: 9 * n_raters])[0])
