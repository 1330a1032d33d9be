import io
import shlex
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import tiny
from scipy.spatial.distance import cosine

import cap_core
from cap_core import CapError
from cap_core.composition.embedding import embed_texts, score_pairs
from cap_core.composition.options import ProbeSettings
from cap_core.composition.phrase_scores import stored_probes
from cap_core.composition.run import run_probes
from cap_core.models.encoder import Encoder, load_encoder
from cap_core.models.layers import View
from cap_core.reports.kinds import open_result

QUICK = {"probes": ["add", "w2", "aff"], "curves": False}


@pytest.fixture(scope="module")
def model(tiny_encoders):
    return str(tiny_encoders["deberta"])


@pytest.fixture(scope="module")
def result(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("probed")
    trees = tiny.write_trees(folder / "trees.mrg")
    return cap_core.probe(model, treebank=trees, probes=["add", "w2", "aff"], out=folder / "out")


def read_csv(text):
    return pd.read_csv(io.StringIO(text))


def test_the_report_gives_the_scores_worked_out_by_hand(result, model, cli):
    table = read_csv(cli("report", result)[1]).set_index(["representation", "probe"])
    assert (set(table["layer"]), set(table["n_phrases"]), len(table)) == ({4}, {200}, 6)
    rows = cap_core.read_result(result).query("probe == 'add' and representation == 'avg'")
    encoder, view = load_encoder(model), View("avg", 4)
    a, b, parent = (
        embed_texts(encoder, list(texts), [view])[view]
        for texts in (rows["left"], rows["right"], rows["left"] + " " + rows["right"])
    )
    errors = np.array(list(map(cosine, a + b, parent)))
    assert rows["error"].to_numpy() == pytest.approx(errors, abs=1e-5)
    row = table.loc["avg", "add"]
    assert row["cosine"] == pytest.approx(1 - errors.mean(), abs=1e-6)
    assert row["cosine_ci_low"] < row["cosine"] < row["cosine_ci_high"]
    assert row["auc"] == pytest.approx(row["cosine"])
    chance = np.mean([cosine(x, y) for x in (a + b)[::4] for y in parent])
    assert row["error_ratio"] == pytest.approx(errors.mean() / chance, rel=0.1)
    assert table.loc[("avg", "aff"), "cosine"] > row["cosine"]


def test_slices(result, cli):
    def sliced(by):
        table = read_csv(cli("report", result, "--by", by)[1])
        return table.query("representation == 'cls' and probe == 'aff'")

    rules = sliced("tagged_rule").set_index("tagged_rule")
    assert rules["n_phrases"].to_dict() == {
        "S → NP-SBJ VP": 64,
        "VP → VBZ NP": 64,
        "NP → NN NN": 64,
        "NP-SBJ → DT NN": 8,
    }
    assert rules["error"].is_monotonic_decreasing
    means = sliced("phrase").groupby("tagged_rule")["error"].mean()
    assert rules["error"].to_dict() == pytest.approx(means.to_dict())
    assert list(sliced("length")["length"]) == [2, 3, 5]
    assert sliced("is_entity")["n_phrases"].sum() == 200
    assert list(sliced("train_share")["n_train"]) == [1, 1, 1, 2, 17, 170]
    assert "Choose from: rule" in cli("report", result, "--by", "target_in_prompt")[2]


def test_the_stored_probes_score_new_phrases_as_the_first_fold_did(result, model, tiny_encoders):
    folder = open_result(result)
    encoder = load_encoder(model)
    probes = stored_probes(encoder, folder.manifest, folder.read("fits"))
    rows = cap_core.read_result(result).query("probe == 'aff' and representation == 'cls'")
    rows = rows[rows["fold"] == 0]
    errors = score_pairs(encoder, probes, list(rows["left"]), list(rows["right"]))
    assert errors["cls"][4]["aff"] == pytest.approx(list(rows["error"]), abs=1e-5)
    with pytest.raises(CapError, match="fitted on revision"):
        stored_probes(load_encoder(str(tiny_encoders["bert"])), folder.manifest, None)


def test_the_manifests_command_makes_the_result_again(result, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli(*shlex.split(open_result(result).manifest.command)[1:])[0] == 0
    pd.testing.assert_frame_equal(cap_core.report("out"), cap_core.report(result))


def test_each_text_is_embedded_once_across_interruptions(model, trees_file, tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_HOME", str(tmp_path))
    monkeypatch.setenv("CAP_DATA_SOURCE", "disk")
    embedded, embed = [], Encoder.embed

    def counted(encoder, rows, *more):
        embedded.extend(map(tuple, rows))
        return embed(encoder, rows, *more)

    def interrupt(what, done, total):
        if what.startswith("Fitting") and done > 12:
            raise KeyboardInterrupt

    monkeypatch.setattr(Encoder, "embed", counted)
    settings = ProbeSettings(model=model, treebank=str(trees_file), **QUICK)
    with pytest.raises(KeyboardInterrupt):
        run_probes(settings, tmp_path / "out", progress=interrupt)
    with pytest.raises(CapError, match="1 of 2 shards"):
        cap_core.report(tmp_path / "out")
    run_probes(settings, tmp_path / "out")
    run_probes(settings.model_copy(update={"limit": 50}), tmp_path / "sample")
    assert len(embedded) == len(set(embedded)) == 200 + len(tiny.WORDS) + 2
    assert set(cap_core.report(tmp_path / "sample")["n_phrases"]) == {50}
    with pytest.raises(CapError, match="no named entities"):  # the tagger could not be fetched
        cap_core.report(tmp_path / "out", by="entity")


def test_a_killed_run_resumes_to_the_same_result(model, trees_file, tmp_path, cli):
    arguments = ["probe", "--model", model, "--treebank", trees_file, "--layers", "all"]
    arguments += ["--probes", "aff", "--no-curves", "--out"]
    command = [sys.executable, "-m", "precompute", *arguments, tmp_path / "killed"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "killed/scores/00001.parquet").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    for name in ("killed", "whole"):
        assert cli(*arguments, tmp_path / name)[0] == 0
    killed, whole = (cap_core.report(tmp_path / name) for name in ("killed", "whole"))
    pd.testing.assert_frame_equal(killed.drop(columns="result"), whole.drop(columns="result"))
    # An encoder's first token has seen nothing at layer 0.
    assert list(whole["error_ratio"].isna()) == [True] + [False] * 9
    assert "undefined" in cli("report", tmp_path / "whole")[2]


def test_sentences_long_phrases_and_formulas(model, tmp_path, cli):
    (tmp_path / "s.txt").write_text(f"=1+1 is a fish.\nThe {'x' * 70} is a big dog.\n")
    arguments = ["--sentences", tmp_path / "s.txt", "--probes", "add", "--out", tmp_path / "out"]
    status, _, messages = cli("probe", "--model", model, *arguments)
    assert status == 0
    assert "2 were left out" in messages  # the long word's noun phrase, and its sentence
    assert open_result(tmp_path / "out").manifest.parser.startswith("en_core_web_sm")
    rows = read_csv(cli("report", tmp_path / "out", "--by", "phrase")[1])
    assert rows["left"].str.startswith("'=").any()
    assert not rows["left"].str.startswith("=").any()


def test_the_default_corpus_is_stored_without_its_text(model, tmp_path):
    out = cap_core.probe(model, limit=40, representations=["avg"], out=tmp_path / "out", **QUICK)
    folder = open_result(out)
    assert folder.manifest.counts.candidates == 80_459
    assert folder.read("phrases")[["left", "right"]].isna().all(axis=None)
    rows = cap_core.read_result(out)
    assert ((rows["left"] + " " + rows["right"]).str.count(" ") + 1 == rows["n_words"]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--layers", "5"], "Choose from 0 to 4"),
        (["--layers", "first"], "Cannot read --layers"),
        (["--probes", "add,cubic"], "Unknown probe 'cubic'"),
        (["--sentences", "s.txt"], "not both"),
        (["--limit", "2"], "at least 3 phrases"),
        (["--limit", "0"], "limit"),
    ],
)
def test_bad_settings_are_explained(model, trees_file, tmp_path, cli, arguments, message):
    given = ["--model", model, "--treebank", trees_file, "--out", tmp_path / "out"]
    status, out, err = cli("probe", *given, *arguments)
    assert (status, out) == (1, "")
    assert message in err
    assert not (tmp_path / "out").exists()


def test_a_single_phrase_has_a_score_but_no_control(model, tmp_path):
    (tmp_path / "t").write_text("( (S (NP-SBJ (-NONE- *)) (VP (VB Go))) (. .))")
    out = cap_core.probe(model, treebank=tmp_path / "t", probes=["add"], out=tmp_path / "out")
    table = cap_core.report(out)
    assert table["cosine"].notna().all()
    assert table["error_ratio"].isna().all()
