"""What was typed on the page Score phrases, given back line by line with its scores."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from cap_core.base.plurals import counted
from cap_core.figures.style import shade_colour, translucent
from cap_core.literalness.scored import Asked, MarkedText, Scored, ScoredSpan
from cap_core.literalness.sentences import sentence_spans
from cap_core.literalness.typed import TypedLine
from cap_core.text.phrase_words import words_of

from ...widgets.markup import Html, tag

_READ_AS = {
    "phrase": "a phrase on its own",
    "list": "a list of phrases",
    "tab": "a phrase, a tab and its sentence",
    "brackets": "a sentence with a phrase in brackets",
    "text": "running text",
}
_PALEST_IDIOM = 0.4
"""A found idiom may score over 0.5, but is never given the colour of a literal phrase."""


class Row(NamedTuple):
    """One of the visitor's phrases, whether typed or found in their text."""

    line: int
    read_as: str
    phrase: str
    sentence: str
    score: float | None
    word_scores: Sequence[tuple[str, float]]


class ScoredLines(NamedTuple):
    readings: Sequence[TypedLine]
    phrases: Mapping[Asked, Scored | None]
    texts: Mapping[str, MarkedText]

    def rows(self) -> list[Row]:
        return [row for reading in self.readings for row in self._rows_of(reading)]

    def html(self) -> Html:
        return tag("div", map(self._block, self.readings), cls="scored-lines")

    def _rows_of(self, reading: TypedLine) -> Iterator[Row]:
        line, read_as = reading.first_line, _READ_AS[reading.kind]
        for phrase, sentences in reading.asked:
            found = self.phrases[phrase, sentences]
            score, words = (found.score, found.word_scores) if found else (None, ())
            yield Row(line, read_as, phrase, "".join(sentences), score, words)
        if reading.kind == "text":
            text, marked = reading.text, self.texts[reading.text]
            spans = sentence_spans(text)
            for idiom in marked.idioms:
                sentence = next(text[start:end] for start, end in spans if idiom.start < end)
                inside = _words_in(marked, idiom.start, idiom.end)
                scores = [(text[word.start : word.end].lower(), word.score) for word in inside]
                phrase = text[idiom.start : idiom.end]
                yield Row(line, read_as, phrase, sentence, idiom.score, scores)

    def _block(self, reading: TypedLine) -> Html:
        first, last = reading.first_line, reading.last_line
        where = f"Line {first}" if first == last else f"Lines {first} to {last}"
        heading = f"{where}, read as {_READ_AS[reading.kind]}"
        if reading.kind != "text":
            return tag("section", tag("small", heading), map(_card, self._rows_of(reading)))
        marked = self.texts[reading.text]
        found = f"{counted(len(marked.idioms), 'idiom')} found"
        if not marked.idioms:
            found = "no idiom found" if marked.words else "not scored"
        return tag("section", tag("small", f"{heading}: {found}"), _shaded(marked))


def _card(row: Row) -> Html:
    if row.score is None:
        is_short = len(words_of(row.phrase)) < 2
        why = "No score for one word" if is_short else "No score"
        head = [tag("span", row.phrase), tag("small", why)]
    else:
        words = (
            tag("span", word, tag("small", f"{score:.2f}"), style=_tint(score))
            for word, score in row.word_scores
        )
        head = [tag("div", words, cls="words"), tag("b", f"{row.score:.2f}")]
    below = [tag("p", row.sentence)] if row.sentence else []
    if 0 < len(row.word_scores) < len(words_of(row.phrase)):  # a slot has no score of its own
        below.insert(0, tag("p", tag("i", row.phrase)))
    return tag("div", tag("div", head, cls="spread"), below, cls="phrase-card", translate="no")


def _shaded(marked: MarkedText) -> Html:
    pieces: list[str] = []
    end = 0
    for idiom in marked.idioms:
        pieces += _with_scores(marked, end, idiom.start)
        inside = _with_scores(marked, idiom.start, idiom.end)
        tint = _tint(min(idiom.score, _PALEST_IDIOM))
        pieces.append(tag("mark", inside, style=tint, data_score=f"{idiom.score:.2f}"))
        end = idiom.end
    pieces += _with_scores(marked, end, len(marked.text))
    return tag("p", pieces, cls="marked-text", translate="no")


def _with_scores(marked: MarkedText, start: int, end: int) -> Iterator[str]:
    """That stretch of the text, in which each word carries its score.

    Tab stops at the text's first word and at each idiom's. score.js adds the arrow keys.
    """
    stops = {span.start for span in (*marked.words[:1], *marked.idioms)}
    for word in _words_in(marked, start, end):
        yield marked.text[start : word.start]
        tab = "0" if word.start in stops else "-1"
        spelled = marked.text[word.start : word.end]
        yield tag("span", spelled, data_score=f"{word.score:.2f}", tabindex=tab)
        start = word.end
    yield marked.text[start:end]


def _words_in(marked: MarkedText, start: int, end: int) -> list[ScoredSpan]:
    return [word for word in marked.words if start <= word.start < end]


def _tint(score: float) -> str:
    colour, opacity = shade_colour(score)
    return f"background:{translucent(colour, round(0.65 * opacity, 3))}"
