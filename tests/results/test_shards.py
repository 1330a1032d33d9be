"""Shards that are damaged, or that belong elsewhere, in every kind of result."""

import json
import random
import shutil
from pathlib import Path

import pandas as pd
import pytest
import tiny

import cap_core
from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.composition.phrase_scores import fitted_scores, open_fitted
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import SHIPPED
from cap_core.results.folder import ResultFolder, find_results

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "home"
PHRASES = pd.DataFrame({"phrase": ["dog tea", "cat tea"], "left": ["dog", "cat"], "right": "tea"})


@pytest.fixture(scope="module")
def makers(tiny_folders, tiny_encoders, tmp_path_factory):
    """Each makes a result of one kind. Its two variants have the same shape and other numbers."""
    inputs = tmp_path_factory.mktemp("inputs")
    items, trees = tiny.write_items(inputs / "items.csv"), tiny.write_trees(inputs / "trees.mrg")
    swept = {"items": items, "layers": [1], "all_items": True, "information": True}
    probed = {"treebank": trees, "probes": ["add"], "curves": False, "limit": 30}

    def sweep(out, variant):
        model = tiny_folders[("gpt2", "qwen2")[variant]]
        return cap_core.sweep(model, out=out, shard_size=32, **swept)

    def probe(out, variant):
        return cap_core.probe(tiny_encoders[("bert", "roberta")[variant]], out=out, **probed)

    def scores(out, variant):
        fitted = inputs / f"fitted-{variant}"
        fitted_scores(PHRASES, open_fitted(fitted if fitted.exists() else probe(fitted, variant)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cap_core.composition.run._tagger", lambda progress: None)
        yield {"sweep": sweep, "probe": probe, "scores": scores}


@pytest.mark.parametrize("kind", ["sweep", "probe", "scores"])
def test_a_bad_shard_is_named_and_a_rerun_makes_it_again(makers, kind, tmp_path, monkeypatch):
    def make(variant):
        home = tmp_path / str(variant)
        monkeypatch.setenv("CAP_HOME", str(home))
        makers[kind](home / "out", variant)
        [folder] = find_results(home)
        return folder

    other, ours = make(1), make(0)
    whole = {file: file.read_bytes() for file in ours.glob("*/*.parquet")}
    for file in ours.glob("*/00000.parquet"):
        foreign = (other / file.relative_to(ours)).read_bytes()
        for data, word in ((foreign, "foreign"), (whole[file][:-9], "damaged")):
            file.write_bytes(data)
            with pytest.raises(CapError) as raised:
                open_result(ours).read(file.parent.name)
            assert str(raised.value).startswith(f"{file} is {word}")
            with listening() as heard:
                make(0)
            assert [told for told in heard if told.text.startswith(f"{file} is {word}")]
            assert {each: each.read_bytes() for each in whole} == whole


def test_a_shard_in_another_shards_place_is_foreign(makers, tmp_path, cli):
    out = makers["sweep"](tmp_path / "out", 0)
    shutil.copy(out / "pooled" / "00000.parquet", out / "pooled" / "00001.parquet")
    status, printed, err = cli("report", out)
    assert (status, printed, "00001.parquet is foreign" in err) == (1, "", True)


def test_a_run_with_other_settings_removes_nothing(makers, tmp_path):
    file = makers["sweep"](tmp_path / "out", 0) / "lens" / "00001.parquet"
    file.write_bytes(b"")
    with pytest.raises(CapError, match="other settings"):
        makers["sweep"](tmp_path / "out", 1)
    assert file.exists()


def test_a_changed_bit_is_noticed_or_changes_no_row(makers, tmp_path):
    folder = open_result(makers["sweep"](tmp_path / "out", 0))
    file, draw = folder.path / "items" / "00000.parquet", random.Random(0)
    data, rows = file.read_bytes(), folder.read("items")
    for at in draw.sample(range(len(data)), 600):
        file.write_bytes(data[:at] + bytes([data[at] ^ 1 << draw.randrange(8)]) + data[at + 1 :])
        try:
            assert folder.read("items").equals(rows), at
        except CapError as error:
            assert str(error).startswith(str(file))


def test_a_manifest_that_miscounts_takes_the_blame(makers, tmp_path):
    file = makers["sweep"](tmp_path / "out", 0) / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"n_shards": 1}))
    with pytest.raises(CapError, match=r"manifest\.json is damaged: it counts 64 items"):
        cap_core.report(file.parent)


def test_every_shipped_and_released_shard_is_sound():
    folders = [open_result(path) for root in (SHIPPED, RELEASED) for path in find_results(root)]
    assert len(folders) > 40
    assert [bad for folder in folders if (bad := folder.bad_files())] == []


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("results/tuned/pooled/00000", "results/own-items/pooled/00000"),
        ("results/hypernyms/items/00000", "results/own-items/items/00000"),
        ("results/own-items/pooled/00000", "results/own-items/pooled/00001"),
        ("results/own-items/items/00000", "results/own-items/pooled/00000"),
        ("scores/*/scores/00000", "results/own-trees/scores/00000"),
        ("results/own-trees/scores/00000", "scores/*/scores/00000"),
    ],
)
def test_a_foreign_shard_is_named_without_a_stamp(stored_home, source, target):
    [source], [target] = (stored_home.glob(f"{name}.parquet") for name in (source, target))
    shutil.copy(source, target)
    with pytest.raises(CapError, match=r"(is|or) foreign") as raised:
        cap_core.report(target.parents[1])
    assert str(raised.value).startswith(str(target))


def test_scores_are_reported_by_phrase(stored_home):
    [folder] = stored_home.glob("scores/*")
    rows = cap_core.read_result(folder)
    pd.testing.assert_frame_equal(cap_core.report(folder, by="phrase")[rows.columns], rows)
    with pytest.raises(CapError, match=r"Choose from: phrase\.$"):
        cap_core.report(folder, by="rule")


@pytest.mark.parametrize("read", [cap_core.report, cap_core.read_result])
def test_a_results_warnings_come_with_its_numbers(stored_home, read):
    file = stored_home / "results" / "own-items" / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"warnings": ["Not English."]}))
    with listening() as heard:
        read(file.parent)
    assert heard == [("own-items: Not English.", True)]
    with pytest.raises(CapError, match="not a list"):
        read([file.parent])


def test_another_models_scores_are_foreign_without_a_stamp(tmp_path):
    ours, theirs = (open_result(SHIPPED / f"{name}-layers") for name in ("bert", "roberta"))
    folder = ResultFolder(tmp_path, ours.manifest.model_copy(update={"stamp": None}))
    for shard, source in ((4, ours), (5, theirs)):
        folder.write_shard(
            shard, fits=ours.read("fits", shard), scores=source.read("scores", shard)
        )
    assert list(folder.bad_files()) == [tmp_path / "scores" / "00005.parquet"]
    shutil.copy(theirs.path / "scores.parquet", tmp_path)
    assert list(folder.bad_files()) == [tmp_path / "scores.parquet"]
