"""The live page's words and surveys, against the library's one-prompt call and Transformers."""

import math
import re
from functools import partial

import architectures
import oracle
import pytest
import tiny

import cap_core
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.live import span_map
from cap_core.pooling.live.questions import LiveQuestion, Survey
from cap_core.pooling.live.replies import reply_all
from cap_core.pooling.spans import words_and_phrases
from cap_core.recipes.examples import read_example
from cap_core.results.catalog import SHIPPED
from cap_core.text.tokens import tile
from cap_core.text.words import continues_word

as_tokenized = partial(cap_core.cap, start_token="tokenizer")
"""Its ranges count all the tokenizer's tokens, as a question's do."""


def question(model, prompt, spans, layer, *answers):
    tokens = model.tokenizer.encode(prompt)
    ids = (model.tokenizer.target_ids([prompt], [text], any_length=True)[0] for text in answers)
    return LiveQuestion(tokens.ids, tokens.mask, tile(spans, len(tokens)), layer, "mean", *ids)


def test_a_batch_of_words_equals_greedy_text_and_transformers_probabilities(gpt2):
    asked = [
        ('a hereditary male ruler of a kingdom is called a "', [(0, 7), (7, 10)], 3),
        ("The Eiffel Tower stands in the city of", [(1, 4)], 1),
        ("The Eiffel Tower stands in the city of", [], 5),
    ]
    replies = reply_all(gpt2, [question(gpt2, *each) for each in asked])
    for (prompt, spans, layer), reply in zip(asked, replies, strict=True):
        alone = as_tokenized(
            gpt2, prompt, layer=layer, spans=spans, generate=3, answer=reply.answer
        )
        written = (re.match(r" ?\w+", text)[0] for text in (alone.clean_text, alone.pooled_text))
        assert [reply.unpooled_words[0].text, reply.pooled_words[0].text] == list(written)
        assert [reply.unpooled.log_probability, reply.pooled.log_probability] == pytest.approx(
            [alone.answer.clean_log_probability, alone.answer.pooled_log_probability], abs=1e-3
        )
    assert (replies[0].answer, replies[0].unpooled.correct) == ("kingdom", True)

    prompt, spans, layer = asked[0]
    for word in replies[0].pooled_words[:2]:
        ids = gpt2.tokenizer.encode(prompt).ids + word.ids[:-1]
        logits = oracle.with_two_hooks(gpt2.module, ids, tile(spans, len(ids)), layer, "mean")
        own = logits[-len(word.ids) :].softmax(-1)[range(len(word.ids)), word.ids]
        assert len(word.ids) > 1
        assert word.probability == pytest.approx(float(own.prod()), rel=1e-2)


def test_a_lone_letter_is_an_answer_only_where_it_is_likely_to_end(gpt2):
    wrecked = 'a small wild animal for drink of house is called a "'
    fragment, letter = reply_all(
        gpt2,
        [question(gpt2, wrecked, [(0, 8), (8, 11)], 3), question(gpt2, "A B C D E F", [], 0)],
    )
    assert min(len(word.text) for word in fragment.pooled_words) > 1
    assert letter.answer == " G"


@pytest.mark.parametrize("model_type", ["opt", "bert", "t5"])
def test_a_pair_in_a_model_that_runs_its_own_blocks(model_type):
    model = LanguageModel(architectures.build(model_type), tiny.masking_tokenizer(), "m", "", None)
    masked = model.kind == "masked"
    prompt = "the knife_fight is a" + " [MASK]" * masked
    answers = ("dog", "cat") if masked else ("dog fish", "cat tea tree")
    asked = question(model, prompt, [(2, 5)], 1, *answers)
    [reply] = reply_all(model, [asked])
    good, bad = (
        as_tokenized(model, prompt, layer=1, spans=[(2, 5)], answer=f" {text}").answer
        for text in answers
    )
    margin = good.pooled_log_probability - bad.pooled_log_probability
    assert reply.pooled.margin == pytest.approx(margin, abs=1e-3)
    assert reply.pooled.foil_probability == pytest.approx(
        math.exp(bad.pooled_log_probability), rel=1e-2
    )
    [row] = span_map.run_survey(model, Survey.of_spans(asked, reply, [(2, 5)]))
    assert row[1].margin == pytest.approx(margin, abs=1e-3)


def test_each_cell_of_a_survey_is_that_run_alone(tiny_folders, monkeypatch):
    model, prompt = cap_core.load_model(tiny_folders["llama"]), "dog is a cat"
    monkeypatch.setattr(span_map, "_STEP_VECTORS", 1)
    asked, spans = question(model, prompt, [], 0, "fish tea"), [(1, 3), (2, 5), (3, 5)]
    survey = Survey.of_spans(asked, *reply_all(model, [asked]), spans)
    done = list(span_map.survey_steps(model, survey))
    assert len(done) > 1
    assert done == sorted(done)
    for span, row in zip(spans, span_map.run_survey(model, survey), strict=True):
        alone = (
            as_tokenized(model, prompt, layer=layer, spans=[span], answer=" fish tea").answer
            for layer in range(4)
        )
        expected = [each.pooled_log_probability for each in alone]
        assert [score.log_probability for score in row] == pytest.approx(expected, abs=1e-3)


def test_a_surveys_longer_words_are_those_of_greedy_text(gpt2):
    prompt = 'wristwatch is a synonym of "'
    asked = question(gpt2, prompt, [(5, 7)], 6)
    [reply] = reply_all(gpt2, [asked])
    [row] = span_map.run_survey(gpt2, Survey.of_spans(asked, reply, [(5, 7)]))
    for layer, word in {6: "watchdog", 11: "watch"}.items():
        text = cap_core.cap(gpt2, prompt, layer=layer, spans=[(5, 7)], generate=3).pooled_text
        assert re.match(r"\w+", text)[0] == word == (row[layer].longer or reply.answer)
        assert row[layer].changes_word(reply.unpooled) == (word != "watch")
    assert reply.pooled.longer == "watchdog"


def test_the_last_of_an_answers_words_may_go_on(gpt2):
    prompt = "Say the Eiffel Tower. Say the Eiffel Tower. Say"
    asked = [question(gpt2, prompt, [(2, 5)], 11, text) for text in (" the Eiff", " the Eiffel")]
    begun, whole = reply_all(gpt2, asked)
    assert begun.unpooled.longer == begun.pooled.longer == " the Eiffel"
    assert (whole.pooled.correct, whole.pooled.longer) == (True, "")
    assert not begun.pooled.changes_word(begun.unpooled)


def test_the_stored_opening_view_comes_out_the_same_today(gpt2):
    stored = read_example(SHIPPED / "examples" / "eiffel-tower.json").live
    asked, old = next(r for r in stored.replies if (r[0].layer, r[0].protocol) == (3, "mean"))
    [new] = reply_all(gpt2, [asked])
    assert [word.text for word in new.pooled_words] == [word.text for word in old.pooled_words]
    cells = [
        scores[row][asked.layer]
        for survey, scores in stored.surveys
        for row, pooled in enumerate(survey.rows)
        if pooled == (asked.spans, asked.protocol)
    ]
    assert len(cells) == 2  # on the map, and in the chart of protocols
    for kept in (old.pooled, *cells):
        assert kept.log_probability == pytest.approx(new.pooled.log_probability, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "added", "continues"),
    [
        *[("f", "ief", True), (" 19", "45", True), ("x", "-", True), ("x-", "ray", True)],
        *[(" ", "dog", True), ("ž", "\ufffd", True), ("कि", "ता", True), ("king", '"', False)],
        *[("king", " of", False), ("x-", "-", False), (" ", " ", False), ("a", "中", False)],
    ],
)
def test_where_a_word_ends(text, added, continues):
    assert continues_word(text, text + added) == continues


def test_the_spans_of_the_map(gpt2, parser):
    tokens = gpt2.tokenizer.encode(text := 'a bloodsucking creature is called a "')
    spans = words_and_phrases(tokens, *parser.parse([text]))
    assert ["".join(tokens.pieces()[a:b]).strip() for a, b in spans] == [
        *("a bloodsucking creature", "bloodsucking", "is called a", "called a")
    ]
