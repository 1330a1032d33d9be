"""Numbers of real models that were found independently of this code."""

import json
import re

import pytest

import cap_core
from cap_core.base.notices import CapWarning
from cap_core.inside.heads import scan_heads
from cap_core.inside.meaning import read_meanings
from cap_core.inside.options import DEFAULT_MODEL, HeadsOptions, MeaningOptions

pytestmark = pytest.mark.slow

SENTENCE = "The old man finally kicked the bucket last winter."


@pytest.fixture(scope="module")
def smol():
    return cap_core.load_model(DEFAULT_MODEL, device="cpu")


def test_merge_layers(gpt2, smol):
    assert cap_core.merges(gpt2, SENTENCE).layers == (6, 7, 8, 8, 5, 3, 8, 4, 7)
    assert cap_core.merges(smol, SENTENCE).layers == (20, 23, 26, 20, 17, 9, 22, 5, 15)


def test_an_idiom_takes_on_its_meaning_with_depth(smol):
    result = cap_core.meaning(
        smol, "He finally kicked the bucket", "kicked the bucket", candidates="to die | a container"
    )
    first, sixth = result.layers[0], result.layers[6]
    assert (first.trusted_text, sixth.trusted_text) == ("a container", "to die")
    assert list(first.log_probabilities.values()) == pytest.approx([-14.217, -2.265], abs=2e-3)
    assert list(sixth.log_probabilities.values()) == pytest.approx([-1.671, -7.520], abs=2e-3)
    assert [reading.text for reading in result.layers[20:]] == [None] * 10
    assert (result.layers[21].written, result.layers[21].readable) == ("a word", False)
    assert not result.notes
    assert json.loads(json.dumps(result.as_json()))["layers"][6]["text"] == "to die"


@pytest.mark.parametrize(
    ("lead", "span", "last_token", "mean"),
    [
        ("He finally", "kicked the bucket", ["a container", "to die", "to die"], "to kick"),
        ("He finally", "painted the bucket", ["a container"] * 3, "a container"),
        ("She ate a", "hot dog", ["a small animal", "a sandwich", "a sandwich"], "a hot meal"),
        ("It was a", "piece of cake", ["a cake", "easy", "easy"], "a small thing"),
    ],
)
def test_readings_by_the_last_token_and_by_the_mean(smol, lead, span, last_token, mean):
    def texts(protocol, layers):
        options = MeaningOptions(protocol=protocol)
        [meaning] = read_meanings(smol, f"{lead} {span}", [span], options, layers)
        return [reading.text for reading in meaning.layers]

    assert texts("last", [0, 6, 9]) == last_token
    assert texts("mean", [9]) == [mean]


@pytest.mark.parametrize(
    ("prompt", "span", "written", "is_reading"),
    [
        ("She moved to New Zealand", "New Zealand", "a country", True),
        ("They talked about the pine", "pine", "a tree", True),
        ("She was born in 1984", "4", "a tree that grows in the woods", False),
        ("He gave her a chrysanthemum", "chrysanthemum", "a small tree", False),
    ],
)
def test_an_answer_of_the_frame_counts_only_where_it_is_true(
    smol, prompt, span, written, is_reading
):
    [meaning] = read_meanings(smol, prompt, [span], layers=[1, 3])
    found = {each.written: each.text for each in meaning.layers}
    assert found[written] == (written if is_reading else None)


def test_the_default_answer_goes_past_punctuation_to_a_word(smol):
    prompt = "He finally kicked the bucket last winter"
    first = next(scan_heads(smol, prompt, "kicked the bucket", HeadsOptions(layer=1)))
    assert re.fullmatch(r"\.\s+\w+", first.answer)


def test_gpt2_echoes_the_frame_and_is_said_to_be_unreadable(gpt2):
    with pytest.warns(CapWarning, match="cannot be read"):
        result = cap_core.meaning(gpt2, "He finally kicked the bucket", "kicked the bucket")
    assert [reading.text for reading in result.layers[2:4]] == ["a bucket", None]
    assert {reading.written for reading in result.layers[4:]} == {"a tree"}


def test_one_head_joins_a_name(gpt2):
    prompt = "The athlete Tiger Woods plays the sport of"
    result = cap_core.heads(gpt2, prompt, "Tiger Woods", answer=" golf", layer=6)
    changes = {(part.layer, part.head): part.change for part in result.heads}
    assert result.uncut_log_probability == pytest.approx(-0.580, abs=2e-3)
    assert result.all_cut_log_probability == pytest.approx(-2.482, abs=2e-3)
    assert [changes[0, 7], changes[4, 11]] == pytest.approx([-2.09, -0.05], abs=6e-3)
    assert (len(changes), len(result.mlps)) == (72, 6)
