import json

import pages
import pytest

OWN_PROBES = "my/own-trees"


def edited(change):
    def edit(folder):
        manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
        change(manifest)
        (folder / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")

    return edit


def cut_short(folder):
    for file in folder.glob("*/*.parquet"):
        file.write_bytes(file.read_bytes()[:99])


DAMAGE = {
    "a newer format": edited(lambda m: m.update(format_version=99)),
    "a newer setting": edited(lambda m: m["settings"].update(unheard_of=True)),
    "an endless version": edited(lambda m: m.update(format_version=1e999)),
    "a layer that the model lacks": edited(lambda m: m["settings"].update(layers=[99])),
    "countless shards": edited(lambda m: m.update(n_shards=10**12)),
    "deep JSON": lambda folder: (folder / "manifest.json").write_text("[" * 10**5),
    "a lost file": lambda folder: [file.unlink() for file in folder.glob("*/00000.parquet")],
    "tables cut short": cut_short,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_result_is_named_and_the_rest_is_shown(stored_home, damage):
    for name in ("own-items", "own-trees"):
        DAMAGE[damage](stored_home / "results" / name)
    for path, name in (("curves", "own-items"), ("probes", "own-trees")):
        page = pages.run_page(path)
        assert f"Not shown: the result {name}" in pages.text(page)
        assert str(stored_home) not in pages.text(page)
        assert "xaxis3" in page.get("plotly_chart")[0].proto.spec  # all three panels


def test_every_page_works_beside_damaged_results(stored_home):
    for folder in stored_home.glob("results/*"):
        DAMAGE["a newer format" if "own" in folder.name else "tables cut short"](folder)
    for path in pages.PATHS:
        page = pages.run_page(path)
        assert page.title, path
        assert not page.exception, path


def test_a_sweep_that_has_lost_a_shard_is_not_summarised(stored_home):
    edited(lambda m: m.update(n_shards=1))(stored_home / "results" / "own-items")
    assert "Not shown: the result own-items" in pages.text(pages.run_page("curves"))


def test_damaged_scores_are_named_and_the_rest_is_shown(stored_home):
    [folder] = stored_home.glob("scores/*")
    cut_short(folder)
    page = pages.run_page("people", model=OWN_PROBES, data="starter")
    assert f"Not shown: the result {folder.name}" in pages.text(page)
    assert len(page.get("plotly_chart")) >= 3  # every method against each rated set
