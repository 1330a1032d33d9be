"""Links name options by id. Those of 0.1.0, which held labels, still open."""

import pytest
from streamlit.testing.v1 import AppTest

from app.data.cache import cached

SCRIPT = """
import streamlit as st
from app.parts import choice
names = st.session_state["names"]
choice.one_of("A", names, "a", aliases={"Lexemes": "word"})
choice.some_of("B", names, "b", ["random"])
choice.one_listed("C", names, "c", format_func=names.get)
choice.some_listed("D", names, "d", [], format_func=names.get, max_selections=2)
"""
NAMES = {"random": "Random", "word": "Words", "phrase": "Phrases"}


def opened(names=NAMES, **query):
    page = AppTest.from_string(SCRIPT, default_timeout=60)
    page.session_state["names"], page.query_params = names, query
    assert not page.run().exception
    return page


def values(page):
    return [page.session_state[key] for key in "abcd"]


def test_rewording_a_label_breaks_no_link_that_was_copied_from_the_address():
    page = opened()
    page.button_group("a").set_value("word")
    page.button_group("b").set_value([])
    page.selectbox("c").set_value("phrase")
    page.multiselect("d").set_value(["phrase", "word"]).run()
    assert page.query_params == {"a": "word", "b": "", "c": "phrase", "d": ["phrase", "word"]}
    reworded = {"random": "word", "word": "Whole words", "phrase": "Constituents"}
    assert values(opened(reworded, **page.query_params)) == values(page)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (dict.fromkeys("abcd", "Words"), ["word", ["word"], "word", ["word"]]),
        (dict.fromkeys("abcd", "nothing"), ["random", ["random"], "random", []]),
        (
            {"a": "Lexemes", "d": ["word", "Words", "?", "phrase", "random"]},
            ["word", ["random"], "random", ["word", "phrase"]],
        ),
    ],
)
def test_labels_and_aliases_open_too_and_the_rest_is_passed_over(query, expected):
    assert values(opened(**query)) == expected


def test_the_address_drops_an_option_that_is_no_longer_offered():
    page = opened(a="word", b=["word", "phrase"])
    page.session_state["names"] = {"random": "Random", "phrase": "Phrases"}
    assert page.run().query_params == {"b": "phrase"}


def test_each_cached_function_keeps_its_own_values():
    calls = []

    @cached(2)
    def double(x):
        calls.append(x)
        return 2 * x

    @cached(2)
    def triple(x):
        return 3 * x

    assert [double(1), triple(1), double(1), double("1")] == [2, 3, 2, "11"]
    assert calls == [1, "1"]
