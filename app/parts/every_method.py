"""Every way of scoring a phrase against people's ratings, and our score against a visitor's."""

import math

import pandas as pd
import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.notices import listening, tell
from cap_core.base.tables.reading import TableFile, find_table
from cap_core.base.tables.roles import hint
from cap_core.ratings.phrase_table import (
    ROLES,
    agreement_with,
    joined,
    read_phrase_table,
    score_columns,
)
from cap_core.results.score_evaluation import CHIP, score_evaluation

from ..figures.people import correlation_figure, scatter_figure
from ..runtime import upload
from .chart import chart, grid
from .commands import command
from .markup import notice, tag
from .phrase_scoring import scored_here
from .table_preview import choose_columns

SEARCH_COMMAND = "python -m benchmarks.score_search"
METHODS = """
- **Our score** compares a phrase’s words with the sentences that it is used in. It is measured on
  phrases that played no part in choosing or fitting it. The **wider search**
  could use further models.
- **The paper’s probe** is our own run of it. Only diamonds are values that the paper prints.
- **NCTTI’s** compounds were rated by the annotators of Garcia and others (2021), Cordeiro and
  others (2019) and Reddy and others (2011). It has only their means, so no ceiling.
"""
_CAVEATS = (
    "Our score may be high on CHIP, which we searched once before. So may the multilingual "
    "model’s, whose weights were fitted on these compounds."
)


def every_method() -> None:
    evaluation = score_evaluation()
    tests = list(evaluation.table().groupby("test", sort=False))
    for number, (cell, (test, rows)) in enumerate(zip(grid(len(tests), 2), tests, strict=False)):
        ceiling = evaluation.ceiling if test == CHIP else (math.nan,) * 3
        figure = correlation_figure(rows.assign(paper=None), ceiling)
        title = {"text": f"{test} (n = {rows['n'].max():,})", "font": {"size": 15}}
        with cell:
            chart(
                figure.update_layout(title=title, height=300, margin={"t": 64}),
                with_ceiling(rows, ceiling),
                name=f"methods-{number + 1}",
                alt=f"{test}: each method’s correlation with people",
                about=f"All values are computed here, with 95% intervals. {_CAVEATS}",
                commands=[SEARCH_COMMAND],
            )
    within = f"Among one compound’s sentences, ρ is only {evaluation.within_compounds.rho:.2f}."
    st.caption(f"{_CAVEATS} {within}")


def with_ceiling(rows: pd.DataFrame, ceiling: tuple[float, float, float]) -> pd.DataFrame:
    """The band that a chart draws for one rater against the rest, if it has one."""
    names = (f"one_rater_spearman_{which}" for which in ("mean", "lowest", "highest"))
    return rows if math.isnan(ceiling[0]) else rows.assign(**dict(zip(names, ceiling, strict=True)))


def own_ratings() -> None:
    uploaded = st.file_uploader(
        "A table of phrases with people’s mean ratings, and perhaps a sentence for each",
        max_upload_size=upload.MAX_BYTES // 1_000_000,
    )
    if not uploaded:
        return
    try:
        given = upload.bounded(TableFile(uploaded.name, uploaded.getvalue()))
        if file := choose_columns(given, ROLES[:1], ROLES[1:]):
            _compare(file)
    except CapError as error:
        notice(str(error), "error")


def _compare(file: TableFile) -> None:
    found = find_table(file, ROLES[:1], ROLES[1:])
    others = {a: b for a, b in zip(found.labels, found.columns, strict=True) if b not in ROLES}
    names = sorted(others, key=lambda name: -hint("rating", others[name]))[:2000]
    against = st.selectbox("Rating column", names, None, placeholder="Choose a column", width=200)
    if not against:
        return
    if "sentence" not in found.columns and "sentence" not in found.chosen:  # the form has asked
        file = TableFile(
            file.name, file.data, file.max_bytes, f"{file.columns or ''},sentence=".lstrip(",")
        )
    with listening(lambda told: tell(told) if told.is_warning else None):
        table = read_phrase_table(file, against)
    if (scored := scored_here(table.asked)) is None:
        return
    scores = score_columns(scored, with_sentences=False)
    st.html(tag("p", agreement_with(table, scores["score"])[1]))
    assert table.ratings is not None
    points = scores[["score"]].assign(phrase=[p for p, _ in table.asked], human=list(table.ratings))
    if len(points := points.dropna()):
        chart(
            scatter_figure(points.assign(is_idiom=None), "Our score (higher is more literal)"),
            joined(table.cells, scores),
            name="your-ratings",
            alt="Our score for each of your phrases, against its rating",
            about=f"{file.name}, against {against}",
            commands=[command("score", file.name, columns=file.columns, against=against)],
        )
