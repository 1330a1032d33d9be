"""What pooling costs on running text, for the results of ``sweep --text``."""

import pandas as pd
import streamlit as st

from cap_core.base.settings import PROGRAM
from cap_core.figures.running_text import text_drawing
from cap_core.pooling.running_text.manifest import TextManifest
from cap_core.pooling.running_text.report import report_text
from cap_core.results.catalog import Entry

from ...data.cache import cached
from ...data.catalog import name_skipped, result_id, visible_results
from ...widgets.chart import chart
from ...widgets.choice import one_of, some_listed
from ...widgets.commands import reporting
from ...widgets.export_button import export_button
from ...widgets.markup import notice, tag, warn_of
from ...widgets.screen import chart_form

_MEASURES = {"log_probability_change": "Log-probability", "mean_kl": "KL divergence"}


def running_text() -> None:
    entries, skipped = visible_results(TextManifest)
    name_skipped(skipped)
    by_id = {result_id(entry): entry for entry in entries}
    names = {key: f"{entry.label} · {entry.task}" for key, entry in by_id.items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual = list(by_id)[:2]
        ids = some_listed("Results", names, "texts", usual, names.__getitem__, width=640)
        measure = one_of("Cost", _MEASURES, "cost", size="large")
    if not (chosen := [by_id[key] for key in ids]):
        notice(f"Pick a result. “{PROGRAM} sweep --text FILE” adds your own to the list.")
        return
    warn_of(chosen)
    results = [(entry, _summary(entry)) for entry in chosen]
    drawing = text_drawing(results, measure)
    chart(
        drawing.figure(chart_form(0.97)),
        lambda: pd.concat(rows.assign(model=e.label)[["model", *rows]] for e, rows in results),
        name="running-text",
        alt="The cost of pooling running text, by layer of pooling",
        about=drawing.caption,
        commands=reporting(chosen),
    )
    st.html(tag("small", drawing.caption))
    if len(chosen) == 1:
        export_button(chosen[0])


@cached(32, "Summarising the results…")
def _summary(entry: Entry[TextManifest]) -> pd.DataFrame:
    return report_text(entry.folder)
