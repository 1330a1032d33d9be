"""A study's items and results: how reliable each question is, the means, and models' scores."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from cap_core.base.errors import CapError
from cap_core.figures import numbers
from cap_core.figures.people import coverage_figure, scatter_figure
from cap_core.literalness.phrase_table import score_columns
from cap_core.stats.agreement import MIN_SHARED, NO_INTERVAL
from cap_core.study import summary
from cap_core.study.bundle import bundle
from cap_core.study.marking import pieces
from cap_core.study.questions import WORD
from cap_core.study.records import Records
from cap_core.study.studies import IMPORTED
from cap_core.tables.reading import TableFile

from ...widgets import choice, state, uploads
from ...widgets.chart import chart
from ...widgets.commands import command
from ...widgets.downloads import file_button
from ...widgets.markup import Html, notice, table, tag
from ...widgets.paging import paged_table, search_box
from ...widgets.phrase_scoring import scores_for
from ...widgets.table_preview import choose_columns

_SCORES = {"none": "No score", "score": "Our score", "other_score": "A table of scores"}


def phrases(records: Records) -> None:
    study, coverage = records.study, records.coverage()
    left, right = st.columns([3, 2], gap="large")
    with left:
        rows = coverage.assign(**records.phrases[["left", "right"]])
        if sought := search_box("A phrase").casefold():
            rows = rows[rows["phrase"].str.casefold().str.contains(sought, regex=False)]

        def cells(row: dict[str, Any]) -> list[str]:
            return [_item(records, row["number"]), f"{row['answers']:,}"]

        rows.insert(0, "number", rows.index + 1)
        paged_table(rows, ["Phrase", "Ratings"], cells, study.file_name("phrases"))
    with right:
        chart(
            coverage_figure(
                coverage["answers"], None if study.status == IMPORTED else study.design.quota
            ),
            coverage,
            name=study.file_name("coverage"),
            alt="How many phrases have each number of ratings",
            about=study.name,
            commands=[command("ratings", "means", study=study.name)],
        )


def results(records: Records) -> None:
    main = records.study.design.main
    if records.given.empty:
        notice("The results appear here once someone has answered.")
        return
    _bundle_button(records)
    if len(rows := summary.reliability(records)):
        st.html(_reliability(records, rows))
        st.caption(
            f"Beside α is its 95% interval; {NO_INTERVAL}. Split-half needs a scale and "
            f"{MIN_SHARED} such phrases, and beside it is the middle 95% of random halvings."
        )
    means = summary.item_means(records)
    st.header("Item by item")
    against = choice.one_of("Set against", _SCORES, "against") if main else "none"
    with st.container():
        try:
            if against != "none" and (scores := _scores(records, against)) is not None:
                means = _compare(records, means.join(scores), against)
        except CapError as error:
            notice(str(error), "error")
    _means(records, means)


def _bundle_button(records: Records) -> None:
    study, with_text = records.study, False
    row = st.container(horizontal=True, vertical_alignment="center")
    place = row.container(width="content")
    if records.has_typed_answers:
        advice = "It is left out otherwise, as a rater may have named someone. Read it first."
        kept = state.kept(f"with-text-{study.key}")
        with_text = row.checkbox("Include what raters typed", help=advice, **kept)
    name = study.file_name("for-a-paper-with-text" if with_text else "for-a-paper")
    with place:
        build = partial(bundle, records, with_text)
        file_button("Everything for a paper", build, f"{name}.zip", "application/zip")


def _item(records: Records, number: int) -> Html:
    """An item as raters see it, under its number, which counts from 1."""
    row = records.phrases.iloc[number - 1]
    if isinstance(row["sentence"], str):
        cut = enumerate(pieces(row["sentence"], row["marks"] or ()))
        marked = (tag("b", text) if at % 2 else text for at, text in cut)
        name = "" if row["marks"] else tag("b", f"{row['phrase']}: ")
        return tag("span", name, marked, cls="prompt", dir="auto")
    if pd.isna(row["left"]) or all(q.about != "each part" for q in records.study.questions):
        return tag("span", row["phrase"], cls="prompt", dir="auto")
    left, right = (tag("span", row[side], cls=f"child {side}") for side in ("left", "right"))
    return tag("span", left, " ", right, cls="prompt", dir="auto")


def _reliability(records: Records, rows: pd.DataFrame) -> Html:
    texts = {(q.id, q.about): q.text.replace(WORD, f"[{q.about}]") for q in records.study.questions}
    lines = (
        [
            tag("span", texts[row.question, row.about], cls="prompt", dir="auto"),
            numbers.estimate(row.alpha, row.alpha_ci_low, row.alpha_ci_high),
            row.level,
            numbers.estimate(row.split_half, row.split_half_low, row.split_half_high),
            f"{row.n_answers:,}",
        ]
        for row in rows.itertuples()
    )
    head = ["Question", "Agreement (α)", "Level of α", "Split-half reliability", "Answers"]
    return table(head, lines, "items")


def _scores(records: Records, against: str) -> pd.DataFrame | None:
    """None while something is awaited."""
    if against == "score":
        language = None
        if records.study.status == IMPORTED:
            label, own = "The phrases’ language", records.study.design.language
            language = choice.text(label, "language", placeholder=own, width=200, flag="--language")
        found = scores_for(*summary.to_score(records, language and language.strip()))
        return score_columns(found, with_sentences=False) if found else None
    upload = uploads.one_file("A table of phrases and scores", f"scores-{records.study.key}")
    if upload is None:
        return None
    uploaded = TableFile(upload.name, upload.getvalue())
    file = choose_columns(uploaded, summary.SCORE_ROLES, ["sentence"])
    return summary.read_scores(records, file).to_frame(against) if file else None


def _compare(records: Records, means: pd.DataFrame, against: str) -> pd.DataFrame:
    study, main = records.study, records.study.design.main
    assert main
    st.html(tag("p", summary.against(records, means, against)))
    points = means[["phrase"]].assign(human=means[f"{main.id}_mean"], score=means[against]).dropna()
    flags: dict[str, Any] = {"against": "scores.csv"}
    if against == "score":
        flags = {"score": True, "language": state.get("language") or None}
    if len(points):
        chart(
            scatter_figure(
                points.assign(is_idiom=None), _SCORES["score"] if "score" in flags else "Your score"
            ),
            means,
            name=study.file_name("against-scores"),
            alt="Each item’s score, against its mean rating",
            about=study.name,
            commands=[command("ratings", "means", study=study.name, **flags)],
        )
    return means


def _means(records: Records, means: pd.DataFrame) -> None:
    """Draw the table of mean ratings. Its CSV also has every other question, and each word."""
    main = records.study.design.main
    scores = [name for name in _SCORES if name in means]

    def cells(row: dict[str, Any]) -> list[str]:
        own: list[str] = [_item(records, row["number"])]
        if main:
            mean = (row[f"{main.id}_mean{end}"] for end in ("", "_ci_low", "_ci_high"))
            own += [numbers.estimate(*mean), f"{row[f'{main.id}_n']:,}"]
        return own + [numbers.number(row[name]) for name in scores]

    means.insert(0, "number", means.index + 1)
    head = ["Item", "Mean rating", "Raters"] if main else ["Item"]
    head += ["Score"] * len(scores)
    paged_table(means, head, cells, records.study.file_name("means"))
    st.caption("Intervals are 95%. The CSV has the other scales and choices too.")
