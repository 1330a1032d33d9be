"""Items that bring their own spans, parses and tags."""

import json

import pytest

import cap_core
from cap_core import CapError
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.corpora.own_items import read_items
from cap_core.tables.reading import TableFile

PROMPT = "a red herring in New York is a"


def item(needed=("spans",), **cells):
    row = json.dumps({"prompt": PROMPT, "target": "clue"} | cells)
    [found] = read_items(TableFile("items.jsonl", row.encode()), needed)
    return found


@pytest.mark.parametrize(
    "spans",
    [
        "red herring|New York",
        " New York | red herring ",
        "2:13, 17:25",
        "2-13;17-25",
        "[[2, 13], [17, 25]]",
        [[2, 13], [17, 25]],
        ["red herring", "New York"],
    ],
)
def test_spans_as_people_write_them(spans):
    assert item(spans=spans).spans == ((2, 13), (17, 25))


def test_a_bare_pair_is_one_range_and_a_listed_target_is_refused():
    assert item(spans=[2, 13]).spans == ((2, 13),)
    with pytest.raises(CapError, match="target is a list"):
        item((), target=["clue"])


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ("blue herring", "row 1: The span 'blue herring' is not in the prompt"),
        ("red herring, New York", r"put \| between spans"),
        ("a", "in the prompt 2 times. Give its characters instead, such as 0:1"),
        ("red herring|herring in", "overlap"),
        ("3:14", "'ed herring ', which looks miscounted"),
        ("2:12", "miscounted"),
        ("5:99", "end ≤ 30"),
        ([[1, 2, 3]], "not a range"),
    ],
)
def test_bad_spans_are_explained(spans, message):
    with pytest.raises(CapError, match=message):
        item(spans=spans)
    assert item((), spans=spans).spans == ()  # a column that is not asked for is not read


def test_json_that_is_not_one_object_a_line_is_told_so():
    with pytest.raises(CapError, match="row 1 is not a JSON object"):
        read_items(TableFile("a.jsonl", b'```\n{"prompt": "a"}'))


@pytest.mark.parametrize("tags", ["idiom,place", "place; idiom; idiom", ["idiom", "place"]])
def test_tags_as_people_write_them(tags):
    assert item((), tags=tags).tags == item((), tag=tags).tags == ("idiom", "place")


def test_a_sweep_pools_the_given_spans_and_parses_and_slices_by_tag(gpt2, tmp_path, cli):
    tower = "(S (NP (DT The) (NNP Eiffel) (NNP Tower)) (VBZ stands) (X (IN in) (DT the) (NN city)) (IN of))"  # noqa: E501
    rows = [
        ("The Eiffel Tower stands in the city of", "Paris", "Eiffel Tow", tower, "=name, a"),
        ("one two three", "four", "", "(S (CD one) (CD two) (CD three))", "a"),
        ("dog", "tea", "", "(NN dog)", ""),
    ]
    file = tmp_path / "items.tsv"
    lines = [("prompt", "target", "spans", "parse", "tags"), *rows]
    file.write_text("".join("\t".join(row) + "\n" for row in lines))
    options = {"levels": ["given", "phrase", "random-given"], "parser": "given", "layers": [11]}
    out = cap_core.sweep(gpt2, items=file, all_items=True, out=tmp_path / "result", **options)
    sizes = cap_core.read_result(out).groupby(["item", "level"])["span_sizes"].first()
    assert (sizes["1", "given"], sizes["1", "phrase"]) == ("1 1 4 1 1 1 1 1", "1 5 1 3 1")
    assert sorted(sizes["1", "random-given"]) == sorted(sizes["1", "given"])
    assert sizes["2", "given"] == "1 1 1 1"

    report = cap_core.report(out, by="tag").groupby("tag")["n_items"].first()
    assert report.to_dict() == {"=name": 1, "a": 2}
    assert ",'=name," in cli("report", out, "--by", "tag")[1]
    assert "--information" in cli("report", out, "--by", "information")[2]

    file.write_text(file.read_text().replace("Eiffel Tow\t", "Tower\t"))
    with pytest.raises(CapError, match="input hash"):
        cap_core.sweep(gpt2, items=file, all_items=True, out=out, **options)
    with pytest.raises(CapError, match="need your own --items"):
        cap_core.sweep(DEFAULT_MODEL, task="hp", levels=["given"], out=tmp_path / "other")
