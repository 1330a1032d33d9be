"""The samples of the four tests are what docs/method/inside-tests.md says."""

import pytest
from wordfreq import zipf_frequency

from cap_core import CapError
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import TREEBANK, WORDNET
from cap_core.corpora.treebank import TreebankSentence, read_treebank
from cap_core.corpora.wordnet import noun_senses
from cap_core.inside.findings.entries import shuffled_entries, shuffled_terms
from cap_core.inside.findings.word_pairs import sample_boundaries, sample_spans, word_pairs
from cap_core.text.brackets import read_trees

TREE = """(S (NP (PRP We)) (VP (VBD did) (RB n't) (VP (VB say) (, ,) (SBAR (S
  (NP (DT the) (NN dog)) (VP (VBD bit) (NP (DT a) (JJ tall) (NN man))
  (PP (IN in) (NP (DT the) (JJ old) (NN park))))))))  (. .))"""


def count_tokens(word):
    return 1 + len(word) // 9


@pytest.fixture(scope="module")
def pairs():
    return list(word_pairs(read_treebank(fetch(TREEBANK).path)))


@pytest.fixture(scope="module")
def senses():
    return noun_senses(fetch(WORDNET).path)


def test_pairs_are_sorted_by_the_brackets_around_them():
    [sentence] = read_trees(TREE)
    found = list(word_pairs([TreebankSentence("a.mrg", 0, sentence)]))
    assert [(p.first, p.last, p.bracket_closes, p.is_constituent, p.crosses) for p in found] == [
        ("the", "dog", False, True, False),
        ("dog", "bit", True, False, True),
        ("bit", "a", False, False, True),
        ("a", "tall", False, False, False),
        ("tall", "man", False, False, False),
    ]
    assert found[0].text == "We didn't say, the dog bit a tall man in"
    assert found[0].text[slice(*found[0].characters)] == "the dog"


@pytest.mark.parametrize(("sample", "n_draws"), [(sample_boundaries, 180), (sample_spans, 240)])
def test_matched_draws_are_alike_and_no_sentence_is_used_twice(pairs, sample, n_draws):
    draws = sample(pairs, count_tokens, 60, 0)
    assert len({draw.words.sentence for draw in draws}) == len(draws) == n_draws
    matched = [draw for draw in draws if draw.matched]
    for one, other in zip(matched[::2], matched[1::2], strict=True):
        assert (one.pair, one.words.tags) == (other.pair, other.words.tags)
        assert one.condition != other.condition
        for words in ((one.words.first, other.words.first), (one.words.last, other.words.last)):
            assert len({round(zipf_frequency(word, "en")) for word in words}) == 1
    for draw in draws:
        assert (count_tokens(draw.words.first) > 1) == (draw.condition == "inside a word")
    assert draws == sample(pairs, count_tokens, 60, 0) != sample(pairs, count_tokens, 60, 1)


def test_a_sample_that_the_treebank_cannot_fill_is_refused(pairs):
    with pytest.raises(CapError, match=r"only \d+ matched pairs .* Lower the limit"):
        sample_spans(pairs, count_tokens, 5000, 0)


def test_senses_are_in_wordnets_order(wordnet, senses):
    assert senses["dog"][:2] == ("02084071-n", "10114209-n")
    assert len(senses) == 117_798
    assert wordnet[wordnet[senses["einstein"][0]].instance_of[0]].word == "physicist"


def test_an_entrys_control_is_no_entry_and_its_definitions_are_equally_long(wordnet, senses):
    entries = shuffled_entries(wordnet, senses, 0)
    assert len({entry.synset for entry in entries}) == len(entries) > 10_000
    for entry in entries:
        assert f"{entry.swapped_first}_{entry.last}" not in senses
        assert len(entry.own_definition.split()) == len(entry.last_word_definition.split()) <= 8
    by_text = {f"{entry.first} {entry.last}": entry for entry in entries}
    assert by_text["couch potato"].own_definition.startswith("an idler who")
    assert by_text["couch potato"].last_word_definition.startswith("an edible tuber")
    assert by_text["knife fight"].defined_by_first is False  # "fighting with knives"
    assert by_text["computer file"].defined_by_first is True
    assert "water polo" not in by_text  # its last word's first sense is Marco Polo


def test_each_term_has_its_kind_and_category(wordnet, senses):
    terms = shuffled_terms(wordnet, senses, ["couch potato", "no such thing"], count_tokens, 0)
    assert [(term.text, term.category) for term in terms["idiom"]] == [("couch potato", "an idler")]
    assert ("John Lennon", "a rock star") in [(term.text, term.category) for term in terms["name"]]
    assert all(count_tokens(term.text) > 1 and term.text.islower() for term in terms["word"])
