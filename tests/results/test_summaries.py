"""Stored summaries, and tables that are joined into one file."""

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
from cap_core.pooling.analysis import stored_summary as summaries
from cap_core.pooling.analysis.stored_summary import store_summary, stored_summary
from cap_core.recipes import remake
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import SHIPPED
from cap_core.results.folder import find_results

RELEASED = Path(__file__).parents[1] / "released"
pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")


def assert_is_the_report(path):
    stored = stored_summary(open_result(path)).by_copying
    whole, split = cap_core.report(path), cap_core.report(path, by="target_in_prompt")
    for value, rows in stored.items():
        expected = whole if value is None else split[split["target_in_prompt"] == value]
        pd.testing.assert_frame_equal(rows, expected[rows.columns].reset_index(drop=True))


@pytest.fixture
def folder(tmp_path):
    source = RELEASED / "0.1.0" / "home" / "results" / "own-items"
    found = open_result(shutil.copytree(source, tmp_path / "own-items"))
    assert stored_summary(found) is None
    store_summary(found)
    assert stored_summary(found).tags == sorted(set(cap_core.report(source, by="tag")["tag"]))
    return found


def test_every_shipped_table_is_one_file_and_every_sweep_has_its_summary():
    for folder in map(open_result, find_results(SHIPPED)):
        tables = {table for table, _ in folder.manifest.files()}
        is_sweep = folder.manifest.kind == "sweep"
        assert len(list(folder.path.rglob("*.parquet"))) == len(tables) + is_sweep
        assert not is_sweep or stored_summary(folder), folder.path


@pytest.mark.parametrize("name", ["gpt2-sp", "gpt2-blimp-controls"])
def test_a_shipped_summary_is_the_report(name):
    assert_is_the_report(SHIPPED / name)


def test_a_summary_of_anything_else_is_passed_over(folder, monkeypatch):
    manifest = json.loads((folder.path / "manifest.json").read_bytes())
    for name, data in (
        ("pooled/00001.parquet", (folder.path / "pooled/00000.parquet").read_bytes()),
        ("items/00000.parquet", b""),
        ("manifest.json", json.dumps(manifest | {"n_shards": 1}).encode()),
        ("summary.parquet", (SHIPPED / "gpt2-sp" / "summary.parquet").read_bytes()),
        ("summary.parquet", (folder.path / "items/00000.parquet").read_bytes()),
    ):
        before = (file := folder.path / name).read_bytes()
        file.write_bytes(data)
        assert stored_summary(open_result(folder.path)) is None, name
        file.write_bytes(before)
    assert stored_summary(folder)
    monkeypatch.setattr(summaries, "_BASIS", summaries._BASIS._replace(method=0))
    assert stored_summary(folder) is None


def test_a_changed_bit_of_a_summary_is_noticed_or_changes_nothing(folder):
    file, draw, whole = folder.path / "summary.parquet", random.Random(0), stored_summary(folder)
    data = file.read_bytes()
    for at in draw.sample(range(len(data)), 200):
        file.write_bytes(data[:at] + bytes([data[at] ^ 1 << draw.randrange(8)]) + data[at + 1 :])
        if found := stored_summary(folder):
            assert found.tags == whole.tags
            assert all(rows.equals(whole.by_copying[v]) for v, rows in found.by_copying.items())


def test_what_is_remade_for_shipping_is_joined_summarised_and_mended(
    tiny_folders, tmp_path, monkeypatch
):
    tiny.write_items(tmp_path / "items.csv")
    settings = {"model": str(tiny_folders["gpt2"]), "items": "items.csv", "layers": [1]}
    lines = (f"{key} = {json.dumps(value)}" for key, value in settings.items())
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(
        "\n".join(["[sweeps.one]", "shard_size = 32", "all_items = true", *lines]), encoding="utf-8"
    )
    monkeypatch.setattr(remake, "SHIPPED", tmp_path / "shipped")
    [own], [shipped] = (remake.run_recipe(recipe, tmp_path / out) for out in ("own", "shipped"))
    assert stored_summary(open_result(own))
    assert (own / "pooled" / "00001.parquet").exists()
    assert not (shipped / "pooled").exists()

    shutil.copy(shipped / "items.parquet", shipped / "pooled.parquet")
    assert stored_summary(open_result(shipped)) is None
    with pytest.raises(CapError, match=r"pooled\.parquet is foreign"):
        cap_core.report(shipped)
    with listening() as heard:
        list(remake.run_recipe(recipe, shipped.parent))
    assert any("made again" in told.text for told in heard)
    pd.testing.assert_frame_equal(cap_core.read_result(shipped), cap_core.read_result(own))
    assert_is_the_report(shipped)


def test_damaged_shards_are_not_joined(folder):
    (folder.path / "pooled" / "00001.parquet").write_bytes(b"")
    with pytest.raises(CapError, match="is damaged"):
        folder.compact()
    assert not (folder.path / "items.parquet").exists()
