"""Score phrases: where are the idioms in a text, and how literal is each phrase and word?"""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import streamlit as st

from cap_core.base.errors import CapError
from cap_core.figures import numbers
from cap_core.figures.phrase_scale import scale_figure
from cap_core.literalness.accuracy import EPIE, FINDING, NCTTI_ALONE, SEMEVAL, WORDS, accuracy
from cap_core.literalness.scored import stored_phrases
from cap_core.literalness.typed import Mode, TypedLine, read_lines

from ...data import ratings
from ...widgets import choice, phone, state
from ...widgets.chart import chart
from ...widgets.commands import command
from ...widgets.markup import links, notice, tag
from ...widgets.phrase_scoring import scores_for, texts_with_idioms
from .scored_lines import Row, ScoredLines

_HERE = Path(__file__).parent
_SCRIPT = (_HERE / "score.js").read_text(encoding="utf-8")
_EXAMPLES = {
    "A text": (
        "Maya told a joke to break the ice, but the meeting was no piece of cake. That evening she "
        "took a hammer to break the ice on the frozen pond, and ate a piece of cake with her tea. "
        "She had been burning the midnight oil for weeks, and the red tape was the last straw."
    ),
    "Phrases": "spill the beans\npeel the potatoes\nnight owl\nbarn owl\ncouch potato\ncar park",
    "One phrase, two uses": (
        "The clerk [spilled the beans] to a reporter, and the secret merger collapsed.\n"
        "The cook [spilled the beans] as he carried the pot of soup and rice to the table."
    ),
}
_MODES: dict[Mode, str] = {"auto": "Automatic", "phrases": "A phrase a line", "text": "Text"}
_MODES_HELP = (
    "Automatic takes a line that ends like a sentence for running text, and one with commas for a "
    "list. To score a proverb whole, choose “A phrase a line”."
)
_MOST_DRAWN = 40
_METHOD = """
The model RoBERTa reads each sentence once. A weighted sum of its vectors for a phrase’s words says
how literal that use is, a second says how literal each word is, and a third marks the idioms in
running text. The weights were fitted to people’s judgements, and there is no list of idioms. A
phrase without a sentence is read in a neutral one.

To score a phrase in its sentence, put it in **[brackets]** there, or paste two columns of a
spreadsheet, the phrase and the sentence. A well-known idiom can keep a low score when it is meant
literally, so compare two uses of one phrase rather than one use with 0.5. The scores of single
words are tested only for noun compounds.

The chart’s **known phrases** were written by a model for this project, as idioms or as literal
phrases, and were scored without sentences.

These tests used only phrases that the weights were not fitted on. Some settings were chosen after
seeing such results, so the figures may be a little high. Brackets hold 95% intervals.
"""
_TESTS = {
    SEMEVAL: "Telling a compound’s literal uses from its idiomatic ones",
    EPIE: "The same for idioms with verbs",
    NCTTI_ALONE: "Following people’s ratings of compounds, with no sentence",
    WORDS: "Following people’s ratings of each word of a compound",
    FINDING: "Finding the words of the idioms in a sentence",
}


def show() -> None:
    st.html(_HERE / "score.css")
    st.html(f"<script>{_SCRIPT}</script>", unsafe_allow_javascript=True)
    st.title("Score phrases")
    st.write("Where are the idioms, and how literal is each phrase?")
    label = "Your phrases, one a line, or any English text"
    text = choice.text(label, "text", _EXAMPLES["A text"], area=True, height=110)
    st.button("Score", type="primary")  # a click sends what is in the box
    with phone.below_on_phone(horizontal=True, gap="medium"):
        choice.examples_row(_EXAMPLES, text, lambda chosen: state.update(text=chosen, read=None))
        mode = choice.one_of("Read as", _MODES, "read", help=_MODES_HELP)
    messages, results = st.container(), st.container()
    try:
        with messages:
            lines = _scored(read_lines(text, mode))
    except CapError as error:
        with messages:
            notice(str(error), "error")
    else:
        if lines:
            with results:
                _show(lines, is_example=text == _EXAMPLES["A text"])
                # score.js holds a download back until this has the text that is in the box.
                scored_for = quote(text.replace("\r\n", "\n"))
                st.html(tag("i", cls="scored-for", data_text=scored_for))
    phone.controls_here()
    _method()


def _scored(readings: Sequence[TypedLine]) -> ScoredLines | None:
    """The scores of what was typed, or None while the model loads."""
    asked = [each for reading in readings for each in reading.asked]
    texts = [reading.text for reading in readings if reading.kind == "text"]
    if (scores := scores_for(asked)) is None or (marked := texts_with_idioms(texts)) is None:
        return None
    by_phrase, by_text = (
        dict(zip(asked, scores, strict=True)),
        dict(zip(texts, marked, strict=True)),
    )
    return ScoredLines(readings, by_phrase, by_text)


def _show(lines: ScoredLines, is_example: bool) -> None:
    left, right = st.columns([5, 4], gap="medium")
    with left:
        st.html(lines.html())
        said = "Scores run from 0 for an idiom to 1 for literal."
        if lines.texts:
            said += (
                " The model misses some idioms, and shades some literal phrases. Point at any "
                "word, or tap it, for its own score."
            )
        if is_example:
            said += " We chose this example after seeing its result."
        st.caption(said)
    rows = lines.rows()
    drawn = [row for row in rows if row.score is not None]
    if not drawn:
        return
    starter = ratings.starter()
    known = starter.phrases[["phrase"]].assign(is_idiom=starter.is_idiom())
    known["score"] = [stored_phrases()[phrase, ()].score for phrase in known["phrase"]]
    commands = ["# Save what you typed as a file first"]
    if lines.phrases:
        commands.append(command("score", "phrases.csv"))
    if lines.texts:
        commands.append(command("idioms", "text.txt"))
    with right:
        chart(
            scale_figure(pd.DataFrame(drawn[:_MOST_DRAWN]), known),
            _saved(rows),
            name="phrase-scores",
            alt="Your phrases on a scale from idiom to literal, above known phrases",
            about="Scored with RoBERTa, from 0 for an idiom to 1 for a literal phrase",
            commands=commands,
        )
        if len(drawn) > _MOST_DRAWN:
            st.caption(f"The first {_MOST_DRAWN} are drawn. The CSV has all {len(rows)}.")


def _saved(rows: Sequence[Row]) -> pd.DataFrame:
    words = [" ".join(f"{word}={score:.2f}" for word, score in row.word_scores) for row in rows]
    return pd.DataFrame(rows).assign(word_scores=words)


def _method() -> None:
    with st.expander("Method"):
        st.markdown(_METHOD)
        lines = []
        for test, title in _TESTS.items():
            found = accuracy().result(test)
            estimate = numbers.estimate(found.value, found.low, found.high)
            lines.append(f"- {title}: {found.measure} {estimate}, n = {found.n:,} {found.unit}.")
        st.markdown("\n".join(lines))
        st.html(links({"See all the tests, or try your own ratings": "people"}))
