"""spaCy's pipelines for other languages, and the paper's rule for phrases."""

import dataclasses

import pytest
import spacy

import cap_core
from cap_core import CapError
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import SPACY_MODEL

GERMAN = dataclasses.replace(
    SPACY_MODEL,
    title="spaCy's German parser",
    folder="de_core_news_sm-3.8.0",
    conda_package="spacy-model-de_core_news_sm=3.8.0",
    installed=list,
)
pytestmark = pytest.mark.filterwarnings(
    "error:The text:cap_core.base.notices.CapWarning",
    "ignore:A pooled span:cap_core.base.notices.CapWarning",
)


def spans(model, prompt, **options):
    result = cap_core.cap(model, prompt, layer=0, start_token="off", **options)
    return ["".join(result.tokens[start:end]).strip() for start, end in result.spans]


def test_german_words_and_phrases(gpt2, monkeypatch):
    monkeypatch.setenv("CAP_DATA_SOURCE", "conda")
    try:
        folder = fetch(GERMAN).path
    except CapError as error:
        pytest.skip(str(error))
    prompt, parser = "Der alte Hund schläft in dem Garten.", f"spacy:{folder}"
    [root] = (word for word in spacy.load(folder)(prompt) if word.head == word)
    own = [" ".join(word.text for word in child.subtree) for child in root.children]
    found = spans(gpt2, prompt, level="phrase", parser=parser)
    assert found == ["Der alte Hund", "schläft", "in dem Garten", "."]
    assert sorted(found) == sorted([*own, root.text])
    assert spans(gpt2, prompt, parser=parser)[-2:] == ["Garten", "."]


def test_a_bare_tokeniser_gives_words_but_no_phrases(gpt2):
    assert spans(gpt2, "我喜欢吃", parser="spacy:blank:zh") == list("我喜欢吃")
    with pytest.raises(CapError, match="has no parser"):
        spans(gpt2, "我喜欢吃", parser="spacy:blank:zh", level="phrase")


@pytest.mark.parametrize(
    ("name", "message"), [("numpy", "No spaCy pipeline is called"), ("blank:nil", "cannot load")]
)
def test_what_is_no_pipeline_is_named(gpt2, name, message):
    with pytest.raises(CapError, match=message):
        spans(gpt2, "a dog", parser=f"spacy:{name}")


def test_the_papers_rule_joins_equal_labels_at_depth_2(gpt2):
    parse = (
        "(S (NP (JJ big) (JJ old) (NNS dogs)) (VP (VBP chase) (NP (DT the) (NN cat))) (. .))"
        "(S (NP (DT The) (NN cat)) (VP (VBZ runs)))"
    )
    options = {"level": "phrase", "phrase_rule": "paper"}
    found = spans(gpt2, "big old dogs chase the cat. The cat runs", parse=parse, **options)
    assert found == ["big old", "dogs", "chase", "the cat", ".", "The", "cat", "runs"]
    parse = "(S (NP (NNS dogs)) (VP (VBP chase) (NP (DT the) (NN cat))))"
    assert spans(gpt2, "dogs chase the cat", parse=parse, **options)[-1] == "the cat"
