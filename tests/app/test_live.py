"""The live page's answers, pairs, second model, warnings and downloads."""

import io
import json
import math
import re
import shlex
from dataclasses import replace
from itertools import cycle
from unittest import mock
from xml.etree import ElementTree

import pages
import pandas as pd
import pytest

import cap_core
from app.data import sweeps
from app.runtime import loaders
from app.screens.live import all_layers, answering
from app.screens.live.chips import with_span
from cap_core.base.settings import DEFAULT_MODEL, PROGRAM
from cap_core.engine.variants import PROTOCOLS
from cap_core.pooling.live.questions import Survey
from cap_core.pooling.options import CapSettings
from cap_core.pooling.spans import words_and_phrases
from cap_core.pooling.start_token import START_ADDED
from cap_core.text.segment import LEVELS

TOWER = "The Eiffel Tower stands in the city of"
pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")


@pytest.fixture(scope="module", autouse=True)
def loaded(home):
    loaders.language_model(DEFAULT_MODEL).wait()
    loaders.PARSER.wait()


@pytest.fixture
def tiny(tiny_folders, monkeypatch):
    """Two listed models with different tokenizers."""
    names = [str(tiny_folders[family]) for family in ("gpt2", "llama")]
    monkeypatch.setenv("CAP_MODELS", ",".join(names))
    return {name: loaders.language_model(name).wait() for name in names}


@pytest.fixture
def files(monkeypatch):
    """What makes each of the map's downloads, by name."""
    made = {}
    monkeypatch.setattr(
        all_layers, "file_button", lambda _, make, name, __: made.update({name: make})
    )
    monkeypatch.setattr(
        all_layers, "csv_button", lambda make, name, about: made.update({name: make})
    )
    return made


def followed(page):
    """The expected answer's probability, unpooled and pooled, for each model in turn."""
    bodies = "".join(element.proto.body for element in page.get("html"))
    return [float(p) for p in re.findall(r'<li class="answer">.*?<data value="(.+?)"', bodies)]


def cap_probabilities(model, prompt, answer, **settings):
    score = cap_core.cap(model, prompt, answer=answer, **settings).answer
    both = score.clean_log_probability, score.pooled_log_probability
    return pytest.approx(list(map(math.exp, both)), rel=2e-3)


def chips(page):
    """The text of each pooled span, as the page sends it to the browser."""
    [units] = [
        json.loads(part.proto.json)
        for part in page.get("bidi_component")
        if part.proto.component_name == "token_chips"
    ]
    spans, open_span = [], []
    for unit in units:
        open_span.append(unit["text"])
        if unit["closes"]:
            spans.append(open_span)
            open_span = []
    return ["".join(span).strip() for span in spans if len(span) > 1]


def test_the_page_opens_on_the_run_that_cap_gives_and_maps_nothing_at_position_0(gpt2, files):
    page = pages.run_page("live")
    assert "The answer breaks. Paris falls" in pages.text(page)
    assert followed(page) == cap_probabilities(gpt2, TOWER, " Paris", layer=3)
    assert "To map “The Eiffel Tower”, the prompt needs a start token." in pages.text(page)
    assert "The Eiffel Tower" not in set(files["map"]()["span"])

    page.button(pages.key(page, "add-start")).click().run()
    assert followed(page) == cap_probabilities(gpt2, TOWER, " Paris", layer=3, start_token="on")
    assert "The Eiffel Tower" in set(files["map"]()["span"])


def test_a_start_token_goes_first_for_the_answer_and_the_whole_map(gpt2, files, cli):
    prompt, answer = "Kangaroos live in", " the"
    page = pages.run_page("live", prompt=prompt, answer=answer.strip(), layer="0")
    assert START_ADDED in pages.text(page)
    assert "holds position 0" not in pages.text(page)
    assert followed(page) == cap_probabilities(gpt2, prompt, answer, layer=0, start_token="on")
    mapped = files["map"]()
    assert list(mapped["unpooled_probability"]) == pytest.approx(
        [followed(page)[0]] * len(mapped), rel=1e-3
    )
    typed = shlex.split(page.code[0].value.splitlines()[0].removeprefix(PROGRAM))
    printed = pd.read_csv(io.StringIO(cli(*typed)[1])).query("protocol == 'mean'")
    assert list(printed["probability"]) == pytest.approx(list(mapped["probability"][:12]), rel=1e-2)

    papers = pages.run_page("live", prompt=prompt, answer="the", layer="0", start="tokenizer")
    assert "“Kangaroos” holds position 0" in pages.text(papers)
    assert followed(papers) == cap_probabilities(
        gpt2, prompt, answer, layer=0, start_token="tokenizer"
    )


def test_if_one_model_needs_a_start_token_no_model_pools_position_0(tiny):
    page = pages.run_page("live", prompt="wristwatch is a", versus=list(tiny)[1], view="parse")
    assert not pages.errors(page)
    assert pages.text(page).count(START_ADDED) == 1  # the second model has its own
    assert "holds position 0" not in pages.text(page)


def test_a_hand_made_span_has_a_row_on_the_map(gpt2, files):
    page = pages.run_page("live", ends="1-2-3-4-7-8-9-10", layer="2")
    assert chips(page) == ["Tower stands in"]
    rows = files["map"]().set_index(["span", "layer"])
    cell = rows.loc[("Tower stands in", 2), ["unpooled_probability", "probability"]]
    assert list(cell) == cap_probabilities(gpt2, TOWER, " Paris", layer=2, spans="Tower stands in")
    assert ("Eiffel", 2) in rows.index


def test_correcting_the_prompt_keeps_the_answers_and_the_hand_made_spans():
    state = {"answer": "Paris", "foil": "Rome", "ends": "1-2-3-4-5-6-7-9-10", "view": "parse"}
    page = pages.run_page("live", **state)
    for prompt, pooled in (
        (TOWER.replace("Eiffel", "Eifel"), ["the city"]),
        (TOWER.replace("city", "citty"), ["the citty"]),
        (f"As you know, {TOWER}", ["the city"]),
        ("A labrador is a kind of", ["labrador"]),
    ):
        page.text_area(pages.key(page, "prompt")).set_value(prompt).run()
        assert chips(page) == pooled
        assert (pages.chosen(page, "answer"), pages.chosen(page, "foil")) == ("Paris", "Rome")


def test_each_type_of_prompt_keeps_what_was_typed_for_it():
    page = pages.run_page("live", text="a female parent", view="parse")
    assert pages.chosen(page, "kind") == "idm"
    page.selectbox(pages.key(page, "kind")).set_value("free").run()
    assert pages.chosen(page, "prompt") == TOWER
    page.selectbox(pages.key(page, "kind")).set_value("idm").run()
    assert pages.chosen(page, "text") == "a female parent"


@pytest.mark.parametrize("start_token", ["tokenizer", "on"])
@pytest.mark.parametrize("level", LEVELS)
def test_the_examples_need_no_model_at_any_level_protocol_or_layer(level, start_token):
    for example in sweeps.examples().values():
        settings = CapSettings(task=example.settings.task, level=level, start_token=start_token)
        prompt = answering.LivePrompt(
            example.settings.text, "", "", settings, 0, DEFAULT_MODEL, None, False
        )
        tokens, parse, by_level, _ = prompt.segmented()
        spans = by_level[level]
        for layer, protocol in zip(range(12), cycle(PROTOCOLS)):
            reply = prompt.reply(asked := prompt.question(tokens, spans, layer, protocol))
            expecting = replace(prompt, expected=reply.answer.strip())
            assert expecting.question(tokens, spans, layer, protocol) == asked
            assert prompt.survey(Survey.of_spans(asked, reply, words_and_phrases(tokens, parse)))
            if len(spans) < len(tokens):
                row = prompt.survey(Survey.of_protocols(asked, reply))
                fate = dict(zip(PROTOCOLS, row, strict=True))[protocol][layer]
                assert fate.log_probability == pytest.approx(reply.pooled.log_probability, abs=1e-2)
                assert fate.longer == reply.pooled.longer


def test_an_answer_that_becomes_a_longer_word_is_not_said_to_survive(files):
    state = {"kind": "sp", "text": "wristwatch", "layer": "11", "start": "tokenizer"}
    said = pages.text(pages.run_page("live", **state))
    assert "See what a model says next" in said
    assert "The word changes. watch becomes watchdog, though its token survives." in said
    assert "becomes a longer word" in said
    rows = files["map"]().set_index(["span", "layer"])
    cell = rows.loc[("synonym", 6), ["verdict", "longer_word", "correct"]]
    assert list(cell) == ["word changes", "watchdog", True]
    drawn = [node.text for node in ElementTree.fromstring(files["map.svg"]()).iter()]
    assert drawn.count("+") == (rows["verdict"] == "word changes").sum()

    state = {"text": "a hereditary male ruler of a kingdom", "layer": "11", "view": "parse"}
    said = pages.text(
        pages.run_page("live", answer="king", start="tokenizer", level="phrase", **state)
    )
    assert "Not a whole word. king begins kingdom, pooled or not." in said


def test_a_pairs_answers_count_towards_the_size_of_its_batch(tiny):
    state = {"prompt": "dog is a", "answer": "tea tree fish", "foil": "king cat", "view": "parse"}
    with mock.patch.object(answering, "in_turn", wraps=answering.in_turn) as queued:
        pages.run_page("live", kind="free", **state)
    work, encode = queued.call_args.args[1], next(iter(tiny.values())).tokenizer.encode
    assert work.tokens == len(encode("dog is a tea tree fish king cat"))


def test_two_models_pool_the_same_words_of_a_pair(tiny, files, cli):
    prompt, (first, second) = "dog is a <cat> fish", tiny.values()
    tokens = second.tokenizer.encode(prompt)
    ends = with_span(tokens, (), tokens.covering((4, 8)))
    state = {"prompt": prompt, "answer": "tea tree", "foil": "king", "layer": "1"}
    state |= {"versus": second.info.name, "ends2": "-".join(str(end - 1) for end in ends - {1})}
    page = pages.run_page("live", kind="free", **state)
    assert not pages.errors(page)
    scores = [
        cap_core.cap(model, prompt, layer=1, spans=["is a"], answer=" tea tree").answer
        for model in (first, second)
    ]
    expected = [p for s in scores for p in (s.clean_log_probability, s.pooled_log_probability)]
    assert followed(page) == pytest.approx(list(map(math.exp, expected)), rel=1e-2)

    rows = files["map-2"]()
    good, bad = (
        pd.read_csv(io.StringIO(cli(*shlex.split(line.removeprefix(PROGRAM)))[1]))
        .query("protocol == 'mean'")["probability"]
        .map(math.log)
        for line in page.code[1].value.splitlines()[:2]
    )
    assert list(rows["margin"][:4]) == pytest.approx(list(good - bad), abs=1e-2)
    drawn = [node.text for node in ElementTree.fromstring(files["map-2.svg"]()).iter() if node.text]
    assert set(rows["span"]) <= {text.removesuffix(" (!)") for text in drawn}
    assert drawn.count("×") == (rows["unpooled_correct"] & ~rows["correct"]).sum()
    assert prompt in " ".join(drawn)


def test_two_models_that_would_displace_each_other_are_refused(tiny, monkeypatch):
    monkeypatch.setenv("CAP_MODEL_MEMORY", "0.000001")
    page = pages.run_page("live", versus=list(tiny)[1], text="dog", view="parse")
    assert "do not fit in memory together" in pages.text(page)
    assert len(followed(page)) == 2


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"text": " "}, "The prompt is empty"),
        ({"text": "a " * 200}, "this page takes 128"),
        ({"answer": "a " * 200}, "this page takes 64"),
        ({"foil": "queen"}, "A pair needs both answers"),
        ({"answer": "king", "foil": "king "}, "The two answers are the same"),
        ({"versus": "org/unlisted"}, "That model is not offered here"),
        ({"model": "openai-community/gpt2@step1"}, "That model is not offered here"),
    ],
)
def test_bad_input_is_explained(query, message):
    assert message in pages.text(pages.run_link("live", **query))


def test_a_new_span_dissolves_those_that_it_touches(gpt2):
    tokens = gpt2.tokenizer.encode("a b c d e f g")
    assert with_span(tokens, [(0, 2), (2, 4), (5, 7)], (3, 5)) == {2, 3, 5, 7}
