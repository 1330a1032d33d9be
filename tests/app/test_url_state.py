"""No link, however mangled, may crash a page."""

from functools import cache

import pages
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.runtime import loaders
from app.screens.live import own_spans
from cap_core.base.settings import DEFAULT_MODEL

AWKWARD = [
    *("", "-1", "0", "3", "99", "1.5", "nan", "inf", "9" * 400, "٣", "true", "\0", "\n", "🙂"),
    *("<s>", "{}", "{} {}", "(", "(S (NN a) (NN b))", "../..", "a " * 300, "<|endoftext|>"),
]


@cache
def state_of(path):
    return pages.link_state(pages.run_page(path, point="true"))


@pytest.fixture(scope="module", autouse=True)
def loaded(home):
    loaders.language_model(DEFAULT_MODEL).wait()
    loaders.PARSER.wait()


@pytest.mark.parametrize("path", ["live", "tour", "curves", "controls", "probes", "types"])
@settings(max_examples=8)
@given(data=st.data())
def test_any_link_opens(path, data):
    state = state_of(path)
    query = {}
    for key in data.draw(st.lists(st.sampled_from(sorted(state)), min_size=1, max_size=5)):
        value = st.sampled_from(state[key] or AWKWARD) | st.sampled_from(AWKWARD)
        query[key] = data.draw(value | st.lists(value, min_size=2, max_size=3))
    page = pages.run_link(path, **query)
    assert page.title
    assert not page.exception


@given(ends=st.text("0123456789-٣ ", max_size=12) | st.sampled_from(["1-3", "3", "0-3", "3-1-1"]))
def test_any_spans_in_a_link_tile_the_prompt_or_are_ignored(gpt2, ends):
    tokens = gpt2.tokenizer.encode("a 🙂 b")
    spans = own_spans._read(ends, tokens)
    if spans is not None:
        assert [index for span in spans for index in range(*span)] == list(range(len(tokens)))
        assert all(start < end and end in tokens.cuts() for start, end in spans)


@pytest.mark.parametrize(
    ("path", "query", "message"),
    [
        ("live", {"text": "a" * 20_001}, "the limit is 20,000"),
        ("live", {"answer": "a" * 30_000}, "the limit is 20,000"),
        ("sentence", {"text": "!?" * 9000}, "over 1,000 punctuation marks"),
    ],
)
def test_a_link_past_a_limit_is_explained(path, query, message):
    assert message in pages.text(pages.run_page(path, **query))
