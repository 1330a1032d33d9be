"""Try it: rate a phrase, then see what a model and CHIP's raters made of it."""

import random
import re
import secrets
from typing import Any, cast

import pandas as pd
import streamlit as st

from cap_core.base.errors import CapError
from cap_core.figures import labels, numbers
from cap_core.ratings.dataset import Dataset
from cap_core.stats.correlation import spearman
from cap_core.study import tryouts
from cap_core.study.design import Design
from cap_core.study.questions import MAIN, Slot, accepted
from cap_core.study.rater_items import AssignedPhrase, Response
from cap_core.study.storage.database import open_database

from ...data.catalog import result_id
from ...data.probes import ProbeResult, probe_results
from ...data.ratings import model_scores, stored_use_scores
from ...widgets import rater_screens
from ...widgets.choice import one_listed
from ...widgets.markup import Html, table, tag
from ...widgets.rating_form import rating_form
from ...widgets.source_choice import public_sets

_COOKIE = "cap_visitor"
_YEAR = 365 * 24 * 3600
_ENOUGH = 5
_OURS, _OUR_NAME = "use", "Our score"
_DESIGN = Design()
_ASKED = [Slot(_DESIGN.questions[0])]


def show() -> None:
    st.title("Try it")
    st.write("Rate a phrase, then see how a model and other people rated it.")
    sets = public_sets()
    results = {result_id(r.entry): r for r in probe_results()[0] if r.is_standard}
    rating = st.container(key="with-comparison")
    with st.container(horizontal=True, gap="medium"):
        chosen = one_listed("Phrases", sets, "phrases", None, lambda key: sets[key].name, width=220)
        names = {_OURS: _OUR_NAME} | {key: r.entry.label for key, r in results.items()}
        model = one_listed("Model", names, "model", format_func=names.__getitem__, width=220)
    dataset = sets[chosen]
    items = _items(dataset, _scores(dataset, results.get(model)))

    visitor = _visitor()
    given = tryouts.tried(open_database(), visitor).join(items, on="phrase", how="inner")
    order = random.Random(visitor).sample(list(items.index), len(items))
    done = set(given["phrase"])
    phrase = next((phrase for phrase in order if phrase not in done), None)

    def save(shown: object, response: Response, _: bool) -> None:
        if not isinstance(shown, str) or shown not in items.index:
            raise CapError("That rating was not saved, as its phrase is not in this set.")
        if (values := accepted(_ASKED, response.values)) is None:
            raise CapError(_DESIGN.words.not_understood)
        tryouts.rate(open_database(), visitor, shown, cast(int | None, values[MAIN]))

    left, right = rating.columns(2, gap="large")
    with left:
        screen = rater_screens.message("You have rated every phrase of this set.", is_error=False)
        if phrase is not None:
            screen = rater_screens.questions(AssignedPhrase(phrase, phrase, phrase, (), _ASKED))
        cookie = f"{_COOKIE}={visitor}; max-age={_YEAR}; path=/; samesite=lax"
        rating_form(_DESIGN, screen, save, cookie=cookie)
    with right:
        if given.empty:
            st.html(tag("div", "The others’ ratings appear here after yours.", cls="notice later"))
        else:
            st.html(_reveal(dataset, given.iloc[-1], names[model]))
            st.html(_so_far(given, dataset.published))
    if len(given) > 1:
        head = ["Earlier phrases", "You", "CHIP’s raters (1 to 3)", "Model’s percentile"]
        st.html(table(head, map(_row, given.iloc[-2:-12:-1].itertuples()), "items"))
    st.caption("Your ratings are stored under a random ID in a cookie. A few phrases are crude.")
    with st.expander("Method"):
        st.write(
            "Our score is a weighted sum of RoBERTa’s vectors for a phrase’s words, fitted to "
            "people’s ratings. Each of CHIP’s phrases was scored by weights that had not seen it. "
            "The other models predict a phrase from its halves, and saw no ratings. Each score is "
            "ranked within this set. CHIP was rated by the annotators of Liu and Neubig (2022). "
            "Your ratings join no study."
        )


def _scores(dataset: Dataset, probes: ProbeResult | None) -> pd.Series:
    if probes is None:
        return stored_use_scores(dataset)
    scores = model_scores(dataset, probes).query("representation == 'avg' and probe == 'aff'")
    return scores.set_index("item")["cosine"]


def _visitor() -> str:
    if "visitor" not in st.session_state:
        known = re.fullmatch("[0-9a-f]{32}", str(st.context.cookies.get(_COOKIE)))
        st.session_state["visitor"] = known[0] if known else secrets.token_hex(16)
    return str(st.session_state["visitor"])


def _items(dataset: Dataset, score: pd.Series) -> pd.DataFrame:
    """By phrase. Of CHIP, only those that all three raters could make sense of."""
    items = dataset.phrases[["phrase"]].assign(
        item=dataset.phrases.index, score=score, human=dataset.human()
    )
    items = items.dropna(subset="human") if dataset.published else items
    items = items.drop_duplicates("phrase").set_index("phrase")
    return items.assign(percentile=items["score"].rank(pct=True))


def _yours(rating: float) -> str:
    return "Does not make sense" if pd.isna(rating) else labels.RATINGS[int(rating)]


def _percentile(share: float) -> str:
    return "not scored" if pd.isna(share) else numbers.ordinal(share)


def _reveal(dataset: Dataset, last: pd.Series, model: str) -> Html:
    def line(who: str, place: float, text: str) -> Html:
        dot = "" if pd.isna(place) else tag("i", style=f"left:{place:.0%}")
        return tag("div", tag("b", who), tag("span", text), tag("div", dot, cls="track"))

    lines = [line("You", (last["rating"] - 1) / 2, _yours(last["rating"]))]
    theirs = dataset.ratings.loc[dataset.ratings["item"] == last["item"], "rating"]
    if len(theirs):
        words = ", ".join(labels.RATINGS[int(rating)].lower() for rating in sorted(theirs))
        lines.append(line("CHIP’s raters", (last["human"] - 1) / 2, words.capitalize()))
    value = f"{last['score']:.2f}" if model == _OUR_NAME else numbers.cosine(last["score"])
    score = f"{value}, {_percentile(last['percentile'])} percentile"
    lines.append(line(model, last["percentile"], score))
    ends = tag("div", tag("small", "Idiomatic"), tag("small", "Compositional"), cls="spread")
    heading = tag("div", last["phrase"], cls="heading", translate="no")
    return tag("section", heading, lines, ends, cls="reveal")


def _so_far(given: pd.DataFrame, has_people: bool) -> Html:
    n = int(given["rating"].count())
    if n < _ENOUGH:
        return tag("p", f"Rate {_ENOUGH - n} more to see how you compare.", cls="so-far")
    others = {"CHIP’s raters": "human"} if has_people else {}
    parts = [
        f"{_correlation(given['rating'], given[column])} with {who}"
        for who, column in (others | {"the model": "score"}).items()
    ]
    return tag("p", f"Over your {n} ratings, Spearman’s ρ is {', and '.join(parts)}.", cls="so-far")


def _correlation(yours: pd.Series, theirs: pd.Series) -> str:
    """The visitor's correlation, in words.

    A few ratings have no interval, and support no more than two digits.
    """
    value, low, high = spearman(yours, theirs)[:3]
    if pd.isna(value) or not pd.isna(low):
        return numbers.estimate(value, low, high)
    return f"{value:z.2f}".replace("-", "−")


def _row(row: Any) -> list[str]:
    people = "–" if pd.isna(row.human) else f"{row.human:.1f}"
    phrase = tag("span", row.phrase, cls="prompt")
    return [phrase, _yours(row.rating), people, _percentile(row.percentile)]
