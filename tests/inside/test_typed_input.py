"""Texts, spans and options as people type them, through the library and the commands."""

import json
import re

import pytest

import cap_core
from cap_core import CapError
from cap_core.inside.frames import SlotFrame
from cap_core.inside.heads import scan_heads
from cap_core.inside.meaning import read_meanings
from cap_core.inside.merges import scan_merges
from cap_core.inside.options import HeadsOptions
from cap_core.inside.results import Meaning
from cap_core.inside.spans import token_span

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")

PROMPT = "the knife fight is a type of tea"


@pytest.fixture(scope="module")
def model(tiny_folders):
    return cap_core.load_model(tiny_folders["gpt2"], device="cpu")


@pytest.mark.parametrize("text", ["the 猫 is 😀!", "a <|endoftext|> <s> b", " tea\n\ntea ", "a"])
def test_the_tokens_join_up_to_the_text_and_each_but_the_last_has_a_layer(tiny_model, text):
    result = cap_core.merges(tiny_model, text)
    assert "".join(result.tokens) == text
    assert len(result.layers) == len(result.tokens) - 1
    assert "<|endoftext|>" not in result.tokens
    assert str(result).startswith("Layer")
    assert "When the tokens merge" in result.figure().to_html(include_plotlyjs=False)


@pytest.mark.parametrize(
    ("prompt", "span", "found", "is_widened"),
    [
        ("the knife fight", " knife fight ", "knife fight", False),
        ("the knife fight", "ife fig", "knife fight", True),
        ("the cats and the cat", "cat", "cat", False),
        ("the cat, the cat", "13:16", "cat", False),
        ("the cat, the cat", "cat,", "cat,", False),
        ("tea at 10:30", "10:30", "10:30", False),
        ("the 猫猫 is", (5, 6), "猫", False),
    ],
)
def test_a_span_is_found_in_whole_tokens(model, prompt, span, found, is_widened):
    tokens = model.tokenizer.framed("on").encode(prompt)
    result = token_span(tokens, span)
    assert result.text == prompt[slice(*result.characters)] == found
    assert model.tokenizer.decode(*(tokens.ids[at] for at in result.positions)).strip() == found
    assert bool(result.notes) == is_widened


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["merges", " "], "empty"),
        (["merges", "tea " * 300], "limit is 256"),
        (["meaning", "a cat, a cat", "--span", "cat"], "2 times.*2:5"),
        (["meaning", "a cat", "--span", "Cat"], "not in the prompt"),
        (["meaning", "a cat", "--span", ""], "must be words"),
        (["meaning", "a cat", "--span", "cat", "--frame", "means what"], "0 slots"),
        (["meaning", "a cat", "--span", "cat", "--candidates", " | "], "from 1 to 20"),
        (["meaning", "a cat", "--span", "cat", "--protocol", "median"], "Unknown protocol"),
        (["heads", "a cat", "--span", "a cat", "--layer", "0"], "at least 1"),
        (["heads", "a cat", "--span", "a cat", "--answer", ""], "empty"),
    ],
)
def test_bad_input_is_refused_before_a_model_is_looked_for(cli, tmp_path, arguments, message):
    status, out, err = cli(*arguments, "--model", tmp_path / "missing")
    assert (status, out) == (1, "")
    assert re.search(message, err)


def test_what_a_model_cannot_do_is_refused_with_the_reason(model):
    with pytest.raises(CapError, match="single token"):
        cap_core.heads(model, PROMPT, "knife")
    with pytest.raises(CapError, match="from 1 to 4"):
        cap_core.heads(model, PROMPT, "knife fight", layer=5)
    with pytest.raises(CapError, match="3,000 tokens, and the limit is 250"):
        cap_core.merges(model, "猫" * 1000)
    with pytest.raises(CapError, match="not a decoder"):
        cap_core.merges("google-t5/t5-small", PROMPT)


def test_the_commands_print_what_the_library_finds(cli, model, tiny_folders):
    def printed(*arguments):
        status, out, _ = cli(*arguments, "--model", tiny_folders["gpt2"], "--json")
        assert status == 0
        return json.loads(out)

    assert printed("merges", PROMPT)["layers"] == list(cap_core.merges(model, PROMPT).layers)
    plain = printed("meaning", PROMPT, "--span", "knife fight")
    assert "log_probabilities" not in plain["layers"][0]
    assert Meaning(**plain).layers == cap_core.meaning(model, PROMPT, "knife fight").layers
    offered = printed("meaning", PROMPT, "--span", "tea", "--candidates", "a cat|tea |a cat")
    assert list(offered["layers"][0]["log_probabilities"]) == ["a cat", "tea"]
    heads = printed("heads", PROMPT, "--span", "knife fight", "--answer", " cat", "--layer", "2")
    assert [list(part) for part in heads["heads"]] == [["layer", "head", "change"]] * 8
    assert [list(part) for part in heads["mlps"]] == [["layer", "change"]] * 2


def test_heads_default_to_the_models_own_answer_and_the_spans_merge_layer(gpt2):
    prompt = "The athlete Tiger Woods plays the sport of"
    first = next(scan_heads(gpt2, prompt, "Tiger Woods"))
    merges = cap_core.merges(gpt2, prompt)
    assert (first.answer, first.layer) == (" golf", merges.layers[2])
    unspaced = next(scan_heads(gpt2, prompt, "Tiger Woods", HeadsOptions(answer="golf", layer=1)))
    assert "'ofgolf'" in unspaced.notes[0]


@pytest.mark.parametrize(
    ("written", "reading"),
    [
        (" a container\n", "a container"),
        (" a tree house\n", "a tree house"),
        (" a tree\n", None),
        (" A Tree.\n", None),
        (" a tree, a tree\n", None),
        (" 猫\n", None),
        (" a letter\n", None),
        (" ?\n", None),
        ("\n", None),
    ],
)
def test_an_echo_of_any_frame_is_no_reading(model, monkeypatch, written, reading):
    frame = SlotFrame(model, "oak = a tree\ncat = 猫\n{} =")
    unpatched, patched = (
        model.tokenizer.encode(f"={text}").ids[1:] for text in (" a letter", written)
    )
    monkeypatch.setattr("cap_core.engine.running.Engine.run", lambda *_: [(unpatched,), (patched,)])
    [line] = frame.write([(0, None)], n_tokens=99)
    assert (None if line.is_echo else line.text) == reading


def test_parts_arrive_in_turn_and_add_up_to_the_whole(model):
    steps = list(scan_merges(model, PROMPT))
    assert [step.finished for step in steps] == [False] * (len(steps) - 1) + [True]
    blocks = list(scan_heads(model, PROMPT, "knife fight", HeadsOptions(layer=3)))
    assert [(len(step.heads), step.finished) for step in blocks[2:]] == [(8, False), (12, True)]
    spans = ["knife fight", "tea", "a type"]
    for span, together in zip(spans, read_meanings(model, PROMPT, spans), strict=True):
        assert together.layers == cap_core.meaning(model, PROMPT, span).layers


def test_users_text_stays_text_in_every_drawing(model):
    span = "<b>$x$</b> \x1b[31m"
    prompt = f"a {span} is"
    for result in (
        cap_core.merges(model, prompt),
        cap_core.meaning(model, prompt, span, candidates=[span]),
        cap_core.heads(model, prompt, span, answer=span, layer=1),
    ):
        chart = json.dumps(result.figure().update_layout(meta=None).to_dict())
        for drawn in (chart, result._repr_html_()):
            assert "<b>$" not in drawn
        assert "$" not in chart
        assert "\x1b" not in str(result)
