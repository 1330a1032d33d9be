import hashlib
import json
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from loopback import serve
from scipy import stats

import cap_core
from cap_core import CapError
from cap_core.composition.phrase_scores import open_fitted
from cap_core.composition.stored_scores import stored_scores
from cap_core.corpora.fetching import fetch, locate
from cap_core.corpora.resources import CHIP
from cap_core.ratings.chip import chip_folder, read_chip
from cap_core.ratings.phrase_sets import starter_set
from cap_core.results.catalog import SHIPPED

NO_MODEL = """
import sys
from precompute.cli import cli
cli(["chip", "--json"], standalone_mode=False)
assert "torch" not in sys.modules
"""


@pytest.fixture
def small_chip(tmp_path):
    """CHIP's layout, with the starter set's phrases and made-up answers."""
    phrases = starter_set().phrases.head(12)
    folder = tmp_path / "chip"
    folder.mkdir()
    phrases[["idiom", "phrase", "left", "right"]].to_csv(
        folder / CHIP.files[0][0], header=False, index=False
    )
    answers = [[1, 3, 2, 3] * 3, [1, 2, 3, 3] * 3, [None, 3, 3, 3] + [2, 3, 3, 3] * 2]
    pd.DataFrame(answers, columns=list(phrases["phrase"])).to_csv(folder / CHIP.files[1][0])
    return folder


def test_chip_gives_the_papers_agreement_with_no_model_loaded(chip):
    done = subprocess.run([sys.executable, "-c", NO_MODEL], capture_output=True, check=True)
    report = json.loads(done.stdout)
    assert (round(report["alpha"], 4), round(report["alpha_all"], 4)) == (0.6633, 0.6566)
    assert (report["n_phrases"], report["n_phrases_in_set"], len(report["scores"])) == (
        878,
        1001,
        12,
    )
    assert (round(report["ceiling"]["low"], 2), round(report["ceiling"]["high"], 2)) == (0.71, 0.78)

    human = pd.read_csv(chip_folder() / "chip_dataset.csv", index_col=0).mean(skipna=False)
    shipped = cap_core.read_result(SHIPPED / "bert-chip").query(
        "representation == 'avg' and probe == 'aff'"
    )
    assert shipped["left"].isna().all()
    expected = stats.spearmanr(shipped["cosine"], human, nan_policy="omit").statistic
    [row] = [r for r in report["scores"] if (r["representation"], r["probe"]) == ("avg", "aff")]
    assert row["spearman"] == pytest.approx(expected)
    assert (row["layer"], row["paper_spearman"], row["subphrase_n"]) == (12, 0.1283, 30)


def test_chips_own_grid_imports_and_is_analysed_alike(chip, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_DATABASE_URL", f"sqlite:///{tmp_path / 'db'}")
    assert (
        "of 1,001 phrases by 3 raters"
        in cli("ratings", "import", chip_folder() / "chip_dataset.csv")[2]
    )
    assert round(json.loads(cli("ratings", "agreement", "--json")[1])["alpha"], 4) == 0.6566
    report = json.loads(cli("chip", "--study", "imported", "--probes", "aff", "--json")[1])
    assert [row["subphrase_n"] for row in report["scores"]] == [30, 30]
    assert report["scores"][1]["idiomaticity_n"] > 400


def test_a_model_without_stored_probes_gets_some_fitted(
    small_chip, tiny_encoders, cli, monkeypatch
):
    monkeypatch.setattr("cap_core.composition.people_report.FITTING_SAMPLE", 60)
    arguments = ["chip", "--model", tiny_encoders["roberta"], "--data", small_chip, "--probes"]
    _, out, messages = cli(*arguments, "add,aff", "--json")
    report = json.loads(out)
    assert "Probes were fitted on 60 treebank phrases" in messages
    assert (report["n_phrases"], len(report["scores"]), report["scores"][0]["layer"]) == (11, 4, 4)
    _, again, messages = cli(*arguments, "add,aff", "--json")
    assert (again, "fitted" in messages) == (out, False)
    unfitted = json.loads(cli(*arguments, "add", "--json")[1])["scores"]
    assert [row["spearman"] for row in unfitted] == [
        row["spearman"] for row in report["scores"][::2]
    ]
    assert "cls 4 add" in cli(*arguments, "add")[1]


def test_own_phrases_are_scored_once_and_then_found_by_text(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_DATABASE_URL", f"sqlite:///{tmp_path / 'db'}")
    texts = [
        "Paper tiger cub",
        "eat my hat",
        "tall lamp",
        "spill the beans",
        "sold the van",
        "word",
    ]
    table = pd.DataFrame({"phrase": texts, "a": [2, 1, 7, 1, 6, 5], "b": [3, 1, 6, 2, 7, 5]})
    table.to_csv(tmp_path / "r.csv", index=False)
    cli("ratings", "import", tmp_path / "r.csv", "--scale", "1-7")
    report = json.loads(cli("chip", "--study", "imported", "--probes", "aff", "--json")[1])
    unsplit = table[["phrase"]].assign(left=None, right=None)
    scores = stored_scores(unsplit, open_fitted(SHIPPED / "bert-probes"))
    cosine = scores.query("representation == 'avg' and probe == 'aff'").sort_values("item")[
        "cosine"
    ]
    expected = stats.spearmanr(cosine, (table["a"] + table["b"])[:5]).statistic
    assert (report["scores"][1]["spearman"], report["scores"][1]["n"]) == (
        pytest.approx(expected),
        5,
    )


def test_a_folder_that_is_not_chip_is_explained(small_chip, cli):
    grid = small_chip / "chip_dataset.csv"
    grid.write_text(grid.read_text().replace("wash", "dry"))
    assert "does not have a column for each phrase" in cli("chip", "--data", small_chip)[2]
    assert "lacks CHIP's file" in cli("chip", "--data", small_chip.parent)[2]


def test_only_the_pinned_files_are_fetched_and_all_or_none_kept(small_chip, tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CAP_CHIP_DIR", raising=False)
    bodies = {f"/{file.name}": file.read_bytes() for file in sorted(small_chip.iterdir())}
    files = tuple((name[1:], hashlib.sha256(body).hexdigest()) for name, body in bodies.items())
    served, asked = bodies | {f"/{files[1][0]}": b"changed"}, []
    with serve(lambda path: asked.append(path) or (200, {}, served[path])) as address:
        resource = replace(CHIP, url=f"{address}/", files=files)
        with pytest.raises(CapError, match=r"wrong hash.* copy chip_dataset.csv"):
            fetch(resource)
        assert locate(resource) is None
        served |= bodies
        assert len(read_chip(fetch(resource).path).phrases) == 12
    assert asked == [*bodies] * 2
