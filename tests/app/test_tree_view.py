"""The first screen's tree: what its picture is told, and what the page does with no model."""

import re
from itertools import pairwise
from urllib.parse import parse_qs, urlsplit

import pages
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.data import shipped
from app.runtime import loaders
from app.widgets.diagram import Picture, diagram_data
from app.widgets.readings import held_readings, reading_rows
from cap_core.inside.options import LIMITS
from cap_core.inside.phrase_ranges import model_phrases, parser_phrases, whole_tokens
from cap_core.inside.results import Meaning, Merges, Reading
from cap_core.literalness.typed import read_lines

N_LAYERS = 8


def meaning_of(texts, unreadable=()):
    layers = [Reading(layer=n, text=t, readable=n not in unreadable) for n, t in enumerate(texts)]
    about = {"prompt": "a", "span": "a", "characters": (0, 1), "protocol": "last", "frame": "{}"}
    return Meaning(model="m", n_layers=len(layers), layers=layers, **about)


def link_of(page, path):
    markup = "".join(part.proto.body for part in page.get("html")).replace("&amp;", "&")
    [address] = re.findall(f'href="({path}\\?[^"]*)"', markup)
    return {name: value for name, [value] in parse_qs(urlsplit(address).query).items()}


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setattr(loaders, "language_model", lambda name: pytest.fail(f"{name} was wanted"))


def test_a_reading_is_written_only_where_it_holds_and_can_be_trusted():
    meaning = meaning_of(["a", "a", "b", None, None, "c", "c", "c", "d", "d"], unreadable=[9])
    assert held_readings(meaning, 10) == [("c", 5, 7), ("a", 0, 1)]
    assert held_readings(meaning, 6) == [("a", 0, 1)]


@pytest.mark.parametrize(
    ("texts", "said"),
    [([None, None], "no reading"), (["a", "b"], "no steady reading"), (["<i>"] * 2, "&lt;i&gt;")],
)
def test_a_row_says_when_there_is_no_reading(texts, said):
    assert f">{said}<" in reading_rows([("name", meaning_of(texts))])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([" cat", "s", " ", "7", ",", " 猫", ""]), st.integers(0, N_LAYERS)
        ),
        max_size=7,
    )
)
def test_any_tokens_give_a_picture_whose_lines_join_living_lines(drawn):
    tokens, layers = ["A", *(token for token, _ in drawn)], [layer for _, layer in drawn]
    merges = Merges(model="m", n_layers=N_LAYERS, tokens=tokens, layers=layers)
    data = diagram_data(Picture(merges, (), {}, whole_tokens(merges, (0, len(merges.text)))))
    rows = data["rows"]
    assert [row for word in data["words"] for row in range(*word["rows"])] == list(range(len(rows)))
    for n, row in enumerate(rows[:-1]):
        assert all(between["until"] <= row["until"] for between in rows[n + 1 : row["into"]])
        assert rows[row["into"]]["until"] >= row["until"]
    for phrase in data["merged"]:
        assert phrase["layer"] <= rows[phrase["rows"][1] - 1]["until"]
    if all(tokens):
        assert [row["until"] for row in rows[:-1]] == layers


def test_the_examples_show_what_their_titles_say():
    def held(name):
        example = shipped.tree_examples()[name]
        meaning = example.last[example.settings.characters[1]]
        return " ".join(run.text for run in held_readings(meaning, meaning.n_layers))

    assert len(shipped.tree_examples()) == 6
    assert "to die" in held("idiom")
    assert "container" in held("literal-twin")
    assert "die" not in held("literal-twin")


def test_every_phrase_of_both_stored_trees_needs_no_model(no_model):
    page = pages.run_page("overview")
    assert "chosen after seeing" in page.get("button_group")[0].label
    assert all(limit in pages.text(page) for limit in LIMITS.values())
    example = shipped.tree_examples()["famous-name"]
    phrases = {node.characters for node in model_phrases(example.merges)}
    for start, end in phrases | parser_phrases(example.merges, example.parse).keys():
        page = pages.run_page("overview", text=example.settings.text, phrase=f"{start}-{end}")
        assert not pages.errors(page)
        assert f"“{example.settings.text[start:end]}”" in pages.text(page)
        assert page.get("plotly_chart")


def test_a_phrase_links_to_itself_on_live_and_in_the_score(no_model):
    example = shipped.tree_examples()["idiom"]
    page = pages.run_page("overview", phrase="nonsense", layer="nan")
    live = link_of(page, "live")
    ends = [int(end) for end in live["ends"].split("-")]
    spans = ["".join(example.merges.tokens[a:b]) for a, b in pairwise(ends)]
    assert "".join(spans) == live["prompt"] == example.settings.text
    assert [span for span in spans if span not in example.merges.tokens] == [" kicked the bucket"]
    assert live["model"] == example.settings.model
    [line] = read_lines(link_of(page, "score")["text"])
    assert [phrase for phrase, _ in line.asked] == ["kicked the bucket"]


def test_the_downloads_hold_the_merge_layers_and_the_readings(saved, no_model):
    example = shipped.tree_examples()["idiom"]
    pages.run_page("overview")
    tree = saved("tree.csv")
    assert list(tree.query("layer == 0")["merge_layer"].dropna()) == list(example.merges.layers)
    assert "to die" in list(tree.query("token == 'bucket'")["reading"])
    assert set(saved("meaning.csv")["protocol"]) == {"last", "mean"}


@pytest.mark.parametrize(
    ("text", "said"),
    [("a " * 33, "up to 32 tokens"), ("a" * 201, "200 characters"), (" ", "empty")],
)
def test_a_sentence_past_the_limit_is_refused_before_a_model_is_loaded(no_model, text, said):
    [error] = pages.errors(pages.run_page("overview", text=text))
    assert said in error


def test_a_visitor_runs_only_the_listed_models(no_model, monkeypatch):
    monkeypatch.setenv("CAP_MODELS", "openai-community/gpt2")
    page = pages.run_link("overview", model="/etc", answer="yesterday")
    assert "That model is not offered here" in pages.text(page)
    assert "this server does not run SmolLM2-135M" in pages.text(page)
    assert "to die" in pages.text(page)
