"""Score phrases: how literal is each phrase, alone or in a sentence?"""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from cap_core.base.errors import CapError
from cap_core.literalness.crude import masked
from cap_core.literalness.scored import Scored, reference
from cap_core.literalness.typed import is_sentence, read_lines
from cap_core.ratings.phrase_table import score_columns
from cap_core.results.score_evaluation import CHIP, NCTTI, REAL, USE, score_evaluation

from .. import labels
from ..data import ratings
from ..data.parses import parsed
from ..figures.phrase_scale import scale_figure
from ..parts.chart import chart
from ..parts.choice import examples_row
from ..parts.commands import command
from ..parts.markup import Html, links, notice, tag
from ..parts.phrase_scoring import scored_here
from ..parts.waiting import watch_parser
from ..runtime import loaders

_EXAMPLES = {
    "Phrases": "spill the beans\npeel the potatoes\nkick the bucket\npaint the fence",
    "One phrase, two uses": (
        "The clerk [spilled the beans] to a reporter, and the secret merger collapsed.\n"
        "The cook [spilled the beans] as he carried the pot of soup and rice to the table."
    ),
    "A sentence": (
        "He had toast, fruit and orange juice for breakfast, and then faced the music in court."
    ),
}
_MOST_DRAWN = 60
_METHOD = """
A literal phrase keeps company with words like its own: *apple juice* is found near fruit and
drinks. An idiom does not. So a model reads each sentence with the phrase taken out, and we measure
how well the rest fits the phrase’s words. For a phrase without a sentence, GPT-2 writes twelve.

A **word’s share** is how well it fits those sentences, as a part of all the words’ fit. The
**bars** are 95% intervals over the sentences, and do not say how far people would disagree. The
**known phrases** were written by a model for this project, as idioms or as literal phrases.
"""


def show() -> None:
    st.title("Score phrases")
    st.write("How literal is a phrase?")
    label = "Your phrases, one a line, or [bracketed] in sentences"
    text = st.text_area(label, _EXAMPLES["Phrases"], 122, key="text", bind="query-params")
    examples_row(_EXAMPLES, text, lambda chosen: st.session_state.update(text=chosen))
    with st.container():
        try:
            if any(map(is_sentence, text.splitlines())) and loaders.PARSER.result is None:
                watch_parser(loaders.PARSER)
            elif found := scored_here(list(read_lines(text, parsed))):
                _show([scored for scored in found if scored])
        except CapError as error:
            notice(str(error), "error")
    rho = {test: methods[USE].rho for test, methods in score_evaluation().found.items()}
    low, high = (end(rho[test] for test in (REAL, NCTTI, CHIP)) for end in (min, max))
    st.caption(
        f"English only. It follows people at ρ = {low:.2f} to {high:.2f}, so one score may be "
        "far off."
    )
    with st.expander("Method"):
        st.markdown(_METHOD)
        st.write(
            f"The score’s rank correlation with people’s ratings is {rho[REAL]:.2f} for compounds "
            f"in real sentences, {rho[NCTTI]:.2f} for compounds alone, and {rho[CHIP]:.2f} for "
            "CHIP’s varied phrases. A score from one sentence is the least sure."
        )
        st.html(links({"See it against people’s ratings, or your own": "people"}))


def _show(found: Sequence[Scored]) -> None:
    if not found:
        return
    sentences = [each.sentences[0] if each.source == "own" else "" for each in found]
    own = pd.DataFrame({"phrase": [each.phrase for each in found], "sentence": sentences})
    rows, starter = own.join(score_columns(found, with_sentences=True)), ratings.starter()
    known = starter.phrases[["phrase"]].assign(is_idiom=starter.is_idiom())
    known["score"] = known["phrase"].map(lambda phrase: reference()[phrase].score)
    chart(
        scale_figure(rows[:_MOST_DRAWN], known),
        partial(_saved, rows, known),
        name="phrase-scores",
        alt="Your phrases on a scale from idiom to literal, above known phrases",
        about="Scored from use, with 95% intervals over n sentences. The known phrases are "
        "model-written.",
        commands=["# Save the phrases as a table first", command("score", "phrases.csv")],
    )
    if len(rows) > _MOST_DRAWN:
        st.caption(f"The first {_MOST_DRAWN} are drawn. The CSV has all {len(rows)}.")
    cards = tag("ol", map(_card, found[:_MOST_DRAWN], rows.itertuples()), cls="phrase-cards")
    st.expander("Words and sentences", expanded=any(sentences)).html(cards)


def _saved(rows: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    series = known["is_idiom"].map({True: "known idiom", False: "known literal phrase"})
    others = known[["phrase", "score"]].assign(series=series)
    return pd.concat([rows.assign(series="yours"), others]).astype({"n_sentences": "Int64"})


def _card(scored: Scored, row: pd.Series) -> Html:
    value, bounds = labels.estimate_parts(row.score, row.score_ci_low, row.score_ci_high)
    value = value if bounds else f"{row.score:z.2f}".replace("-", "−")
    words = (
        tag("span", word, tag("small", f"{share:.0%}"), style=f"--share:{share:.0%}")
        for word, share in scored.shares
    )
    evidence = tag("small", scored.sentences[0])
    if scored.source != "own":
        ranked = sorted(zip(scored.scores, scored.sentences, strict=True))
        lines = (
            tag("li", tag("small", f"{score:z.2f} "), f"{masked(text)}…") for score, text in ranked
        )
        title = f"{labels.count(len(ranked), 'sentence')} by GPT-2, unchecked"
        evidence = tag("details", tag("summary", title), tag("ul", lines))
    head = (
        tag("div", words, cls="words", translate="no"),
        tag("b", value, " ", tag("small", bounds)),
    )
    return tag("li", tag("div", head, cls="spread"), evidence)
