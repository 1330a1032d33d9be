"""Layer curves, Controls and Information: what they read, point to, and hand to their downloads."""

import json
import shutil

import pages
import pytest

import cap_core
from app.data import catalog, sweeps
from cap_core.pooling.analysis.stored_summary import store_summary
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import SHIPPED
from cap_core.results.folder import ResultFolder

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")


def traces(page, chart=0):
    return json.loads(page.get("plotly_chart")[chart].proto.spec)["data"]


def test_a_stored_summary_draws_the_same_curves_without_reading_a_row(stored_home, monkeypatch):
    monkeypatch.setenv("CAP_SHARE_RESULTS", "1")
    asked = {"tasks": "items.csv", "copied": "no", "measure": "log_probability_change"}
    old = stored_home / "results" / "own-items"
    expected = traces(pages.run_page("curves", **asked))
    store_summary(open_result(shutil.move(old, old.with_name("summarised"))))
    sweeps.sweeps()  # which compares the items of results that share a name
    monkeypatch.setattr(ResultFolder, "read", lambda *_: pytest.fail("a table was read"))
    assert traces(pages.run_page("curves", **asked)) == expected


def test_the_catalogue_is_read_again_only_when_a_result_changes(stored_home, monkeypatch):
    calls, read = [], catalog.list_results
    monkeypatch.setenv("CAP_SHARE_RESULTS", "1")
    monkeypatch.setattr(catalog, "list_results", lambda *given: calls.append(1) or read(*given))
    [before] = {len(sweeps.sweeps()[0]) for _ in range(3)}
    assert len(calls) == 1
    (stored_home / "results" / "own-items" / "pooled" / "00001.parquet").unlink()
    assert len(sweeps.sweeps()[0]) == before - 1


@pytest.mark.parametrize("link", [{}, {"layer": "3"}, {"show": "survived"}, {"point": "true"}])
def test_the_items_are_listed_if_the_link_names_any_part_of_them(link):
    page = pages.run_page("curves", tasks="sp", **link)
    assert ("Open live" in pages.text(page)) == bool(link)


def test_a_curves_file_holds_the_measure_and_the_papers_values_as_drawn(saved):
    asked = {"tasks": "sp", "levels": "word", "protocols": "max"}
    page = pages.run_page("curves", drops="true", **asked)
    table, (_, ours, paper, _) = saved("curves.csv"), traces(page)
    assert list(table["survival"]) == pytest.approx(ours["y"])
    assert list(table["paper_survival"].dropna()) == pytest.approx(paper["y"])
    assert "hollow markers are from Aljaafari" in table["view"][0]
    last = saved("drops.csv").query("protocol == 'max'").iloc[-1]
    assert (last["drop"], last["paper_drop"]) == pytest.approx((1 - ours["y"][-1], 0.0673))

    page = pages.run_page("curves", measure="log_probability_change", copied="no", **asked)
    table = saved("curves.csv")
    assert list(table["log_probability_change"]) == pytest.approx(traces(page)[1]["y"])
    assert set(table["target_in_prompt"]) == {False}
    assert not table.filter(regex="paper|survival").size


def test_controls_of_blimp_point_to_the_result_that_has_them(saved):
    page = pages.run_page("controls", task="blimp")
    assert "“gpt2 · controls” has controls for phrases" in pages.text(page)
    link = "controls?model=gpt2-blimp-controls&amp;task=blimp&amp;level=phrase"
    assert any(link in part.proto.body for part in page.get("html"))

    page = pages.run_page("controls", model="gpt2-blimp-controls", task="blimp", tests="true")
    assert "No stored result" not in pages.text(page)
    expected = cap_core.controls(SHIPPED / "gpt2-blimp-controls")
    assert all(text in pages.text(page) for text in expected.attrs["findings"])
    assert "part of the drop is an artefact. What follows" in pages.text(page)
    lines = {t["name"]: t["y"] for t in traces(page) if "name" in t and t["xaxis"] == "x"}
    table = saved("controls.csv").query("~start_token")
    assert list(table["line"].unique()) == list(lines)
    assert list(table["survival"]) == pytest.approx([y for line in lines.values() for y in line])
    assert list(saved("paired-tests.csv")["p_holm"]) == pytest.approx(
        list(expected["p_holm"].dropna())
    )


def test_informations_files_hold_their_own_chart_and_level(saved):
    page = pages.run_page("information", level="phrase")
    table = saved("safety.csv")
    assert list(table)[:5] == ["task", "level", "layer", "n_pooled", "safety"]
    assert set(table["level"]) == {"phrase"}
    [line] = [trace for trace in traces(page, 1) if trace.get("name") == "Definitions"]
    assert list(table.query("task == 'idm'")["safety"]) == pytest.approx(line["y"])
    assert "chosen after seeing the result" in saved("late-gain.csv")["view"][0]
