"""The live page's answers, pairs, second model, warnings and downloads."""

import io
import math
import re
import shlex
from itertools import cycle
from unittest import mock
from xml.etree import ElementTree

import pages
import pandas as pd
import pytest

import cap_core
from app.data import sweeps
from app.parts import live_map, live_prompt
from app.parts.chips import with_span
from app.runtime import loaders
from cap_core.base.settings import DEFAULT_MODEL, PROGRAM
from cap_core.pooling.questions import Survey
from cap_core.pooling.spans import words_and_phrases
from cap_core.spec.pooling import PROTOCOLS, CapSettings
from cap_core.text.segment import LEVELS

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
        live_map, "file_button", lambda _, make, name, __: made.update({name: make})
    )
    monkeypatch.setattr(live_map, "csv_button", lambda make, name, about: made.update({name: make}))
    return made


def followed(page):
    """The expected answer's probability, unpooled and pooled, for each model in turn."""
    bodies = "".join(element.proto.body for element in page.get("html"))
    return [float(p) for p in re.findall(r'<li class="answer">.*?<data value="(.+?)"', bodies)]


def test_an_empty_address_opens_a_view_with_no_artefact_and_old_ones_their_own():
    page = pages.run_page("live")
    assert "The answer breaks. Paris falls" in pages.text(page)
    assert "position 0" not in pages.text(page)
    old = pages.text(pages.run_page("live", layer="5"))
    assert "“a hereditary male ruler of a kingdom” holds position 0" in old
    assert "contains the answer" in old
    assert "Mean at layer 5" in old


@pytest.mark.parametrize("level", LEVELS)
def test_the_examples_need_no_model_at_any_level_protocol_or_layer(level):
    for example in sweeps.examples().values():
        settings = CapSettings(task=example.settings.task, level=level)
        own = example.live.replies[0][1].answer.strip()
        for expected in ("", own):
            prompt = live_prompt.LivePrompt(
                example.settings.text, expected, "", settings, 0, DEFAULT_MODEL, None, False
            )
            tokens, parse, by_level, _ = prompt.segmented()
            spans = by_level[level]
            for layer, protocol in zip(range(12), cycle(PROTOCOLS)):
                reply = prompt.reply(asked := prompt.question(tokens, spans, layer, protocol))
                assert prompt.survey(
                    Survey.of_spans(asked, reply, words_and_phrases(tokens, parse))
                )
                if len(spans) < len(tokens):
                    row = prompt.survey(Survey.of_protocols(asked, reply))
                    fate = dict(zip(PROTOCOLS, row, strict=True))[protocol][layer]
                    assert fate.log_probability == pytest.approx(
                        reply.pooled.log_probability, abs=1e-2
                    )
                    assert fate.longer == reply.pooled.longer


def test_an_answer_that_becomes_a_longer_word_is_not_said_to_survive(files):
    state = {"kind": "sp", "text": "wristwatch", "level": "word", "layer": "11"}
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
    said = pages.text(pages.run_page("live", answer="king", **state))
    assert "Not a whole word. king begins kingdom, pooled or not." in said


def test_a_pairs_answers_count_towards_the_size_of_its_batch(tiny):
    state = {"prompt": "dog is a", "answer": "tea tree fish", "foil": "king cat", "view": "parse"}
    with mock.patch.object(live_prompt, "in_turn", wraps=live_prompt.in_turn) as queued:
        pages.run_page("live", kind="free", **state)
    work, encode = queued.call_args.args[1], next(iter(tiny.values())).tokenizer.encode
    assert work.tokens == len(encode("dog is a tea tree fish king cat"))


def test_two_models_pool_the_same_words_of_a_pair(tiny, files, cli):
    prompt, (first, second) = "dog is a <cat> fish", tiny.values()
    tokens = second.tokenizer.encode(prompt)
    ends = with_span(tokens, (), tokens.covering((4, 8)))
    state = {"prompt": prompt, "answer": "tea tree", "foil": "king", "layer": "1"}
    state |= {"versus": second.info.name, "ends2": "-".join(map(str, ends))}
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
    ],
)
def test_bad_input_is_explained(query, message):
    assert message in pages.text(pages.run_page("live", **query))


def test_a_new_span_dissolves_those_that_it_touches(gpt2):
    tokens = gpt2.tokenizer.encode("a b c d e f g")
    assert with_span(tokens, [(0, 2), (2, 4), (5, 7)], (3, 5)) == {2, 3, 5, 7}
