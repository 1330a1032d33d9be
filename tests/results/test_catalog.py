"""Results made from different files that have one name."""

import re

import pages
import pytest
import tiny

import cap_core
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.catalog import list_results

ROWS = [(f'{word}_{word} is a type of "', word) for word in tiny.WORDS]
EDITS = {
    "a prompt": [('a cat is a "', "dog"), *ROWS[1:]],
    "a target": [(ROWS[0][0], "tea"), *ROWS[1:]],
    "a further row": [*ROWS, ('a cat is a "', "dog")],
}


@pytest.fixture
def sweep(tiny_folders, tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_HOME", str(tmp_path))

    def run(name, rows, family="gpt2", **settings):
        items, out = tiny.write_items(tmp_path / "items.csv", rows), tmp_path / "results" / name
        cap_core.sweep(tiny_folders[family], items=items, out=out, layers=[0], **settings)
        entries = list_results(SweepManifest, [out.parent])[0]
        return {entry.folder.path.name: (entry.label, entry.task) for entry in entries}

    return run


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("later", [{}, {"family": "llama"}, {"levels": ["random"]}], ids=str)
def test_an_edited_file_gets_a_new_name_and_the_old_one_stays(sweep, edit, later):
    before = sweep("z-old", ROWS)
    after = sweep("a-new", EDITS[edit], **later)
    assert after["z-old"] == before["z-old"]
    assert after["z-old"][1] == "items.csv" != after["a-new"][1]


def test_one_file_keeps_one_name_whatever_sweeps_it(sweep):
    for version, rows in (("z", ROWS), ("a", EDITS["a prompt"])):
        sweep(f"{version}1", rows)
        sweep(f"{version}2", rows, family="llama")
        found = sweep(f"{version}3", rows, limit=7, underscores="spaces")
    assert {found[f"z{n}"][1] for n in "123"} == {"items.csv"}
    assert len({found[f"a{n}"][1] for n in "123"} - {"items.csv"}) == 1


def test_a_repeated_sweep_leaves_the_label_with_the_first(sweep):
    before, after = sweep("z", ROWS), sweep("a", ROWS)
    assert before["z"] == after["z"] != after["a"]


def test_runs_of_one_model_are_told_apart_by_what_differs_and_not_by_their_folders(sweep):
    sweep("z", ROWS)
    sweep("other-level", ROWS, levels=["random"])
    sweep("again", ROWS)
    found = sweep("3fa8c1", ROWS, protocols=["mean"], all_items=True)
    model = found["z"][0]
    assert {name: label.removeprefix(model) for name, (label, _) in found.items()} == {
        "z": "",
        "other-level": "",
        "again": " · run 3",
        "3fa8c1": " · run 4, other protocols, with all items",
    }


def test_a_sweep_that_loses_a_shard_does_not_pass_its_name_on(sweep, tmp_path):
    sweep("z-old", ROWS)
    (tmp_path / "results" / "z-old" / "pooled" / "00000.parquet").unlink()
    [(_, task)] = sweep("a-new", EDITS["a prompt"]).values()
    assert task.startswith("items.csv (")


def test_a_link_to_a_task_shows_the_old_sweep_alone(sweep):
    label, task = sweep("z-old", ROWS)["z-old"]
    new_task = sweep("a-new", EDITS["a further row"])["a-new"][1]
    for asked, n_items in ((task, 8), (new_task, 9)):
        page = pages.run_page("curves", models=["my/z-old"], tasks=[asked], method="true")
        assert re.findall(r"<td>(items\.csv[^<]*)</td><td>(\d+)</td>", html_of(page)) == [
            (f"{asked} · {label}", str(n_items))
        ]


def html_of(page):
    return "".join(part.proto.body for part in page.get("html"))
