"""How the page Score phrases gives back what was typed."""

import re

from app.screens.score.scored_lines import ScoredLines
from cap_core.literalness.scored import stored_texts
from cap_core.literalness.typed import read_lines


def colours(text, marked):
    shown = ScoredLines(read_lines(text), {}, {text: marked}).html()
    return set(re.findall(r'<mark style="background:rgba\((\d+, ?\d+, ?\d+)', shown))


def test_a_found_idiom_has_the_idioms_colour_even_if_it_scores_over_a_half():
    text, marked = next(iter(stored_texts().items()))
    idioms = [idiom.model_copy(update={"score": 0.67}) for idiom in marked.idioms]
    doubtful = marked.model_copy(update={"idioms": idioms})
    assert len(colours(text, marked)) == 1
    assert colours(text, doubtful) == colours(text, marked)
