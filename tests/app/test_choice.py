"""A page's view: how widgets, links, the menu and Back change it, and that it is the page's own."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest

SCRIPT = """
import streamlit as st
from app.widgets import choice, state, uploads
state.open_page(st.session_state["path"])
names = st.session_state["names"]
st.session_state["chosen"] = {
    "a": choice.one_of("A", names, "a"),
    "b": choice.some_of("B", names, "b", ["random"]),
    "c": choice.one_listed("C", names, "c", format_func=names.get),
    "d": choice.some_listed("D", names, "d", [], format_func=names.get, max_selections=2),
    "text": choice.text("Text", "text", "usual", on_change=lambda: state.forget("n")),
    "on": choice.switch("On", "on", True),
    "n": choice.whole_number("N", "n", 3, least=0, most=9),
}
st.session_state["lacks_text"] = state.lacks_text()
st.text_input("Draft", **state.kept("draft"))
st.session_state["file"] = uploads.one_file("File", "file")
"""
NAMES = {"random": "Random", "word": "Words", "phrase": "Phrases"}
USUAL = {
    "a": "random",
    "b": ["random"],
    "c": "random",
    "d": [],
    "text": "usual",
    "on": True,
    "n": 3,
}


def opened(names=NAMES, **query):
    page = AppTest.from_string(SCRIPT, default_timeout=60)
    page.session_state["names"] = names
    return go(page, "first", **query)


def go(page, path, **query):
    """With no query, this is what a click in the menu sends."""
    page.session_state["path"], page.query_params = path, query
    assert not page.run().exception
    return page


def changed(page):
    """The choices that are not at their defaults. The widgets must show what the page was given."""
    chosen, path = page.session_state["chosen"], page.session_state["path"]
    assert chosen == {name: page.session_state[f"{name}--{path}"] for name in chosen}
    return {name: value for name, value in chosen.items() if value != USUAL[name]}


def test_rewording_a_label_breaks_no_link_that_was_copied_from_the_address():
    page = opened()
    page.button_group("a--first").set_value("word")
    page.button_group("b--first").set_value([])
    page.selectbox("c--first").set_value("phrase")
    page.toggle("on--first").set_value(False)
    page.multiselect("d--first").set_value(["phrase", "word"]).run()
    link = {"a": "word", "b": "", "c": "phrase", "d": ["phrase", "word"], "on": "false"}
    assert page.query_params == link
    reworded = {"random": "word", "word": "Whole words", "phrase": "Constituents"}
    assert changed(opened(reworded, **link)) == changed(page) == link | {"b": [], "on": False}


@pytest.mark.parametrize("word", ["Words", "nothing", "10", "-1", "1.5", "inf", "9" * 5000])
def test_a_value_that_is_not_offered_counts_as_the_default(word):
    assert changed(opened(**dict.fromkeys(["a", "b", "c", "d", "on", "n"], word))) == {}


def test_a_link_cannot_choose_more_than_the_widget_allows():
    page = opened(d=["word", "word", "?", "phrase", "random"])
    assert changed(page) == {"d": ["word", "phrase"]}


def test_a_choice_comes_back_when_it_is_offered_again():
    page = opened(a="word", b=["word", "phrase"])
    page.session_state["names"] = {"random": "Random", "phrase": "Phrases"}
    assert changed(page.run()) == {"b": ["phrase"]}
    page.session_state["names"] = NAMES
    assert changed(page.run()) == {"a": "word", "b": ["word", "phrase"]}


def test_a_callback_changes_another_widget_and_the_address():
    page = opened(n="5").text_input("text--first").set_value("").run()
    assert changed(page) == {"text": ""}
    assert page.query_params == {"text": ""}


def test_pages_with_the_same_parameters_keep_their_own_values():
    page = opened(c="word", text="one")
    page.text_input("draft--first").set_value("a draft").run()
    assert changed(go(page, "second")) == {}
    assert page.text_input("draft--second").value == ""
    page.text_input("text--second").set_value("two").run()
    assert changed(go(page, "first")) == page.query_params == {"c": "word", "text": "one"}
    assert page.text_input("draft--first").value == "a draft"
    assert changed(go(page, "second")) == page.query_params == {"text": "two"}


def test_an_upload_stays_with_its_page_until_it_is_removed():
    page = opened()
    page.file_uploader[0].set_value(("a.csv", b"phrase", "text/csv")).run()
    assert go(page, "second").session_state["file"] is None
    assert go(page, "first").session_state["file"].getvalue() == b"phrase"
    [remove] = page.button
    assert remove.click().run().session_state["file"] is None


@pytest.mark.parametrize("by_way_of", ["first", "second"])
@pytest.mark.parametrize(
    "address", [{"n": "5"}, {"_returned": ""}, {"_returned": "", "c": "phrase"}], ids=str
)
def test_a_link_or_back_replaces_the_whole_view(by_way_of, address):
    page = go(opened(c="word", text="one"), by_way_of, c="word")
    go(page, "first", **address)
    expected = {name: word for name, word in address.items() if name != "_returned"}
    assert page.query_params == expected
    assert {name: str(value) for name, value in changed(page).items()} == expected


def test_a_click_that_is_sent_before_the_address_has_caught_up_loses_nothing():
    page = opened(n="5").selectbox("c--first").set_value("word").run()
    page.query_params = {"n": "5"}
    page.toggle("on--first").set_value(False).run()
    assert page.query_params == {"n": "5", "c": "word", "on": "false"}


def test_a_text_too_long_for_an_address_is_kept_all_the_same():
    long = "ü" * 2000
    page = opened(c="word").text_input("text--first").set_value(long).run()
    link = {"c": "word", "_too_long": "text"}
    assert page.query_params == link
    assert changed(go(go(page, "second"), "first"))["text"] == long
    assert changed(go(go(page, "second"), "first", **link, _returned=""))["text"] == long
    assert not page.session_state["lacks_text"]

    elsewhere = opened(**link)
    assert elsewhere.session_state["lacks_text"]
    assert not elsewhere.text_input("text--first").set_value("a").run().session_state["lacks_text"]


@settings(max_examples=15)
@given(
    steps=st.lists(st.tuples(st.sampled_from(["first", "second", "third"]), st.text()), max_size=6)
)
def test_every_page_shows_what_was_last_typed_on_it(steps):
    page, typed = go(opened(), "start"), {}
    for path, text in steps:
        go(go(page, "start"), path)
        assert page.text_input(f"text--{path}").value == typed.get(path, "usual")
        page.text_input(f"text--{path}").set_value(text).run()
        typed[path] = text
