"""The items behind a point of a curve are shown in whole words, and open on Live as they ran."""

import html
import re
from urllib.parse import parse_qs, urlsplit

import pages
import pytest
import streamlit as st

import cap_core
from app.runtime import loaders
from app.screens.curves import whole_words
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.pooling.live.whole_words import StoredRun, finished_words
from cap_core.pooling.options import Pooling

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")


def listed(page):
    """Each row's cells as text, and its link."""
    [table] = [part.proto.body for part in page.get("html") if "cap-table items" in part.proto.body]
    rows = re.findall("<tr>(.*?)</tr>", table.partition("<tbody")[2], re.DOTALL)
    return [
        (
            [html.unescape(re.sub("<.*?>", "", cell)) for cell in row.split("</td>")],
            html.unescape("".join(re.findall('href="(.*?)"', row))),
        )
        for row in rows
    ]


def test_the_list_has_the_words_that_the_pooled_model_writes(gpt2):
    loaders.language_model(DEFAULT_MODEL).wait()
    curve = {"tasks": "hp", "levels": "word", "protocols": "mean", "layer": "8"}
    rows = listed(pages.run_page("curves", **curve))
    n_finished = 0
    for (prompt, _, word, *_), _ in rows:
        run = cap_core.cap(gpt2, prompt, layer=8, generate=6, start_token="tokenizer")
        if len(first := run.pooled[0].token) > 1:  # a lone letter has a rule of its own
            assert word == re.match(r" ?(\w+([-']\w+)*|\W)", run.pooled_text)[0]
        n_finished += word != first
    assert n_finished

    (_, _, word, *_), link = rows[0]
    live = pages.run_page("live", view="parse", **parse_qs(urlsplit(link).query))
    assert f"Mean at layer 8{word.strip()}" in pages.text(live)


def test_a_prediction_that_no_model_has_finished_says_so():
    curve = {"models": "gpt2-large-hp", "tasks": "hp", "levels": "word", "layer": "26"}
    words = [word for cells, _ in listed(pages.run_page("curves", **curve)) for word in cells[2:5]]
    assert any(word.endswith("…") for word in words)
    assert not [word for word in words if word[-1].isalpha()]


def test_the_list_is_on_screen_before_the_model_is_asked_for(monkeypatch):
    monkeypatch.setattr(whole_words, "_model", lambda _: st.stop())
    assert len(listed(pages.run_page("curves", tasks="hp", point="true"))) == 10


def test_a_prediction_of_several_tokens_is_finished_and_another_models_is_left_out(gpt2):
    settings = Pooling(start_token="tokenizer")
    prompt = "Meet Zorblatt and Zorblatt and Zorblatt and"
    tokens = gpt2.tokenizer.encode(prompt)
    sizes = " ".join(["1", "2", *["1"] * (len(tokens) - 3)])
    own = StoredRun(11, "mean", sizes, tokens.ids[1], " Zor")
    other = own._replace(prediction=" Zap")
    assert finished_words(gpt2, settings, prompt, [own, other]) == {own: " Zorblatt"}
