"""Every way of scoring a phrase against people's ratings, and our score against a visitor's."""

import math
from hashlib import sha256

import pandas as pd
import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.notices import listening, tell
from cap_core.figures.people import scatter_figure
from cap_core.figures.score_accuracy import MEASURES, accuracy_figure
from cap_core.literalness.accuracy import CHIP, accuracy
from cap_core.literalness.phrase_table import (
    ROLES,
    agreement_with,
    joined,
    read_phrase_table,
    score_columns,
)
from cap_core.tables.reading import TableFile, find_table
from cap_core.tables.roles import hint

from ...runtime import upload_sweeps
from ...widgets import state, uploads
from ...widgets.chart import chart
from ...widgets.commands import command
from ...widgets.markup import notice, tag
from ...widgets.messages import for_page
from ...widgets.phrase_scoring import scores_for
from ...widgets.table_preview import choose_columns

REMAKE_COMMAND = command("remake", out="results", only="phrase-score")
METHODS = """
- **Our score** is a weighted sum of RoBERTa’s vectors for a phrase’s words. The **multilingual
  model** is XLM-RoBERTa, with weights of its own, and is tested here on English. Some of
  their settings were chosen after seeing these tests, so their figures may be a little high.
- **SemEval** (Tayyar Madabushi and others, 2022) and **EPIE** (Saxena and Paul, 2020) label uses of
  compounds and of idioms with verbs. **AUC** is the chance that a literal use of a phrase scores
  above an idiomatic use of the same phrase. **F1** is 1 if just the idioms’ words are marked.
- **NCTTI’s** compounds were rated by the annotators of Garcia and others (2021), Cordeiro and
  others (2019) and Reddy and others (2011). It has only their means, so no ceiling. Their
  **words** were rated by those of Reddy and others (2011) and Ramisch and others (2016).
- **The paper’s probe** is our own run of it. Only diamonds are values that the paper prints.
"""
_FITTED = (
    "Our score was fitted to people’s judgements, and is tested on phrases that it had not seen. "
    "The paper’s probe saw no judgements. Bars are 95% intervals."
)


def every_method() -> None:
    results, ceiling = accuracy().table(), accuracy().chip_ceiling
    left, right = st.columns(2, gap="large")
    for number, (measure, (question, _)) in enumerate(MEASURES.items(), 1):
        rows = results[results["measure"] == measure]
        is_chip = rows["test"] == CHIP
        saved = rows.join(with_ceiling(rows.loc[is_chip, []], ceiling)) if is_chip.any() else rows
        with right if is_chip.any() else left:
            chart(
                accuracy_figure(rows, ceiling),
                saved,
                name=f"methods-{number}",
                alt=f"{question} Each method’s {measure} on each test, with its interval",
                about=_FITTED,
                commands=[REMAKE_COMMAND],
            )
    st.caption(_FITTED)


def with_ceiling(rows: pd.DataFrame, ceiling: tuple[float, float, float]) -> pd.DataFrame:
    """The band that a chart draws for one rater against the rest, if it has one."""
    names = (f"one_rater_spearman_{which}" for which in ("mean", "lowest", "highest"))
    return rows if math.isnan(ceiling[0]) else rows.assign(**dict(zip(names, ceiling, strict=True)))


def own_ratings() -> None:
    uploaded = uploads.one_file(
        "A table of phrases with people’s mean ratings, and perhaps a sentence for each",
        "ratings",
        max_upload_size=upload_sweeps.MAX_BYTES // 1_000_000,
    )
    if not uploaded:
        return
    try:
        given = upload_sweeps.bounded(TableFile(uploaded.name, uploaded.getvalue()))
        if file := choose_columns(given, ROLES[:1], ROLES[1:]):
            _compare(file)
    except CapError as error:
        notice(str(error), "error")


def _compare(file: TableFile) -> None:
    found = find_table(file, ROLES[:1], ROLES[1:])
    others = {a: b for a, b in zip(found.labels, found.columns, strict=True) if b not in ROLES}
    names = sorted(others, key=lambda name: -hint("rating", others[name]))[:2000]
    kept = state.kept(f"against-{sha256(file.data).hexdigest()}")
    against = st.selectbox("Rating column", names, None, placeholder="Choose", width=200, **kept)
    if not against:
        return
    with listening(lambda told: tell(told) if told.is_warning else None):
        table = read_phrase_table(file, against)
    if (scored := scores_for(table.asked)) is None:
        return
    scores = score_columns(scored, with_sentences=False)
    n_own, n_alone = (int((scores["source"] == source).sum()) for source in ("own", "alone"))
    sources = f"{n_own:,} were scored in their sentences, and {n_alone:,} without one."
    st.html(tag("p", for_page(agreement_with(table, scores["score"])[1]), " ", sources))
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
