"""A sweep of a user's own table is right with no options, and a task keeps the paper's rules."""

import shlex

import pandas as pd
import pytest

import cap_core
from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.models.tuning_options import TuningSettings
from cap_core.pooling.start_token import START_ADDED
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.table_defaults import fitted_to_table
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import SHIPPED

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
TABLE = pd.DataFrame(
    [
        ("Mary Smith went home early because", "she", "Mary Smith"),
        ("Everyone knows that Tiger Woods is famous for playing", "golf", "Tiger Woods"),
        ("She drove over the Golden Gate Bridge in", "San Francisco", "Golden Gate Bridge"),
        ("Pass the salt and", "pepper", "salt"),
        ("One, two, three,", "four", ""),
        ("The Eiffel Tower stands in the city of", "Buenos Aires", "Eiffel Tower"),
    ],
    columns=["prompt", "target", "spans"],
)
RIGHT, POOLED = ["1", "2", "3", "4", "5"], ["1", "2", "3", "6"]
FEW = {"layers": [1], "protocols": ["mean"]}


@pytest.fixture(scope="module")
def swept(gpt2, tmp_path_factory):
    return cap_core.sweep(gpt2, items=TABLE, out=tmp_path_factory.mktemp("swept"), **FEW)


def fitted(tmp_path, table, **options):
    table.to_csv(tmp_path / "items.csv", index=False)
    return fitted_to_table(SweepSettings(items=str(tmp_path / "items.csv"), **options))


def test_each_item_is_pooled_as_one_prompt_is_after_a_start_token(gpt2, swept):
    """Only the first item has a span at position 0, and the third has a target of two tokens."""
    rows = cap_core.read_result(swept).set_index("item")
    assert sorted(rows.index[rows["clean_correct"]]) == RIGHT and len(rows) == len(TABLE)
    for key in ("1", "2", "3"):
        prompt, target, span = TABLE.iloc[int(key) - 1]
        alone = cap_core.cap(
            gpt2, prompt, layer=1, spans=span, answer=f" {target}", start_token="on"
        )
        expected = pytest.approx(alone.answer.pooled_log_probability, abs=1e-3)
        assert rows.loc[key, "log_probability"] == expected


def test_an_item_with_nothing_to_pool_is_counted_apart(swept):
    rows = cap_core.read_result(swept).query("item in ('1', '2', '3')")
    row = cap_core.report(swept).iloc[0]
    assert (row.n_correct, row.n_nothing_pooled, row.n_tested, row.n_measured) == (5, 2, 3, 3)
    assert row.grouped_accuracy == row.pooled_survival == rows["correct"].mean() < 1
    assert row.mean_kl == pytest.approx(rows["kl"].mean())


def test_the_command_says_what_it_chose_and_its_stored_command_repeats_it(cli, tmp_path):
    TABLE.to_csv(tmp_path / "items.csv", index=False)
    status, out, err = cli("sweep", "--items", tmp_path / "items.csv", "--layers", 1)
    assert status == 0 and "position 0 (" not in err
    assert "spans are pooled" in err and START_ADDED in err and "0 left out" in err
    assert "2 of the 5 right answers have nothing to pool, and are counted apart" in err
    table = cap_core.report(folder := out.strip())
    assert set(table["level"]) == {"given"} and set(table["variant"]) == {"start token"}
    command = open_result(tmp_path / folder).manifest.command
    assert cli(*shlex.split(command)[1:-1], folder)[0] == 0
    words = cli("sweep", "--items", tmp_path / "items.csv", "--layers", 1, "--level", "word")[1]
    assert set(cap_core.report(words.strip())["level"]) == {"word"}


def test_no_start_token_is_added_to_a_table_that_needs_none(gpt2, tmp_path):
    with listening() as heard:
        out = cap_core.sweep(gpt2, items=TABLE[1:], out=tmp_path, **FEW)
    assert open_result(out).manifest.settings.start_token == "tokenizer"
    assert not any("position 0" in told.text for told in heard)


def test_with_all_items_the_changes_cover_every_item_pooled(gpt2, tmp_path):
    out = cap_core.sweep(gpt2, items=TABLE, all_items=True, controls=True, out=tmp_path, **FEW)
    rows = cap_core.read_result(out).query("item in @POOLED")
    change = (rows["log_probability"] - rows["clean_log_probability"]).mean()
    row, controls = cap_core.report(out).iloc[0], cap_core.controls(out)
    assert (row.n_tested, row.n_measured) == (3, 4)
    assert (row.log_probability_change, row.mean_kl) == pytest.approx((change, rows["kl"].mean()))
    curve = controls.iloc[0]
    assert (curve.n, curve.n_measured) == (3, 4)
    assert curve.log_probability_change == pytest.approx(change)
    said = " ".join(controls.attrs["findings"]).replace("−", "-")
    assert f"4 items, right or wrong, the answer’s log-probability changes by {change:+.2f}" in said


@pytest.mark.parametrize("name", ["span", "Span ", "span_text", "target span", "idiom", "Phrase"])
def test_a_column_that_may_hold_spans_is_asked_about(tmp_path, name):
    table, name = TABLE.rename(columns={"spans": name}), name.strip()
    with pytest.raises(CapError, match=f"--columns '?spans={name}"):
        fitted(tmp_path, table)
    assert fitted(tmp_path, table, columns=f"spans={name}").levels == ("given",)
    assert fitted(tmp_path, table, columns="spans=").levels == ("word",)
    assert fitted(tmp_path, table, levels=["phrase"]).levels == ("phrase",)


def test_between_two_such_columns_nothing_is_proposed(tmp_path):
    table = TABLE.rename(columns={"spans": "idiom"}).assign(entity=TABLE["spans"])
    with pytest.raises(CapError, match=r"'idiom', 'entity' may be one.*--columns spans=NAME"):
        fitted(tmp_path, table)


def test_labels_are_not_asked_about(tmp_path):
    labels = {"span_length": 2, "phrase_type": "name", "foil_kind": "near", "spans": ""}
    assert fitted(tmp_path, TABLE.assign(**labels)).levels == ("word",)
    assert fitted(tmp_path, TABLE.assign(**labels).drop(columns="spans")).levels == ("word",)


def test_a_column_that_may_hold_foils_is_asked_about(tmp_path):
    with pytest.raises(CapError, match="--columns foil=distractor"):
        fitted(tmp_path, TABLE.assign(distractor="he"), levels=["word"])
    assert fitted(tmp_path, TABLE.assign(distractor="he"), columns="foil=").levels == ("given",)


def test_a_tables_parses_are_used_unless_a_parser_is_named(tmp_path):
    table = pd.DataFrame([{"prompt": "Cats", "target": "purr", "parse": "(NNS Cats)"}])
    assert fitted(tmp_path, table, levels=["phrase"]).parser == "given"
    named = fitted(tmp_path, table, levels=["phrase"], parser="spacy")
    assert "--parser spacy" in named.command(None)


def test_words_are_not_guessed_in_a_script_without_spaces(tmp_path):
    table = pd.DataFrame([{"prompt": "中国的首都是", "target": "北京"}])
    with pytest.raises(CapError, match="without spaces between words"):
        fitted(tmp_path, table)
    assert fitted(tmp_path, table.assign(spans="首都")).levels == ("given",)


def test_the_english_parser_is_not_used_unasked_on_a_table_in_another_language(tmp_path):
    table = pd.DataFrame([{"prompt": "Der alte Hund schläft in dem", "target": "Garten"}])
    with pytest.raises(CapError, match="parser knows only English"):
        fitted(tmp_path, table, levels=["phrase"])
    assert fitted(tmp_path, table, levels=["phrase"], parser="spacy").parser == "spacy"


def test_an_answer_that_the_model_has_no_token_for_is_left_out(tmp_path):
    items = [("It is a [MASK].", "dog"), ("I love it [MASK]", "😀")]
    out = cap_core.sweep("google-bert/bert-base-uncased", items=items, out=tmp_path, **FEW)
    [row] = cap_core.report(out, by="left_out").itertuples()
    assert row.target == "😀" and "no token for" in row.reason


def test_a_task_keeps_the_papers_rules(gpt2, tmp_path):
    out = cap_core.sweep(gpt2, task="idm", limit=60, out=tmp_path, **FEW)
    manifest, row = open_result(out).manifest, cap_core.report(out).iloc[0]
    assert manifest.method == open_result(SHIPPED / "gpt2-idm").manifest.method
    assert "--start-token" not in manifest.command and "--targets" not in manifest.command
    assert row.n_tested == row.n_correct > row.n_pooled
    assert "--targets all" in SweepSettings(task="hp", targets="all").command(None)


def test_fine_tuning_on_a_table_drops_no_target_for_its_length():
    assert TuningSettings(items="items.csv").train_on == "all"
    assert TuningSettings(task="hp").train_on == "single-token"
