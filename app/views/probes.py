"""Probes: how well each way of combining two children predicts their phrase."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from cap_core.analysis.papers import comparable_name, paper_values
from cap_core.analysis.probe_summary import affine_lead
from cap_core.base.settings import PROGRAM
from cap_core.replication.claims import Figure
from cap_core.spec.probe import REPRESENTATIONS

from .. import labels
from ..data.probes import ProbeResult, available_results
from ..figures import probes as figures
from ..parts.chart import chart, grid
from ..parts.choice import one_of, one_tab, some_listed
from ..parts.commands import reporting
from ..parts.downloads import table_downloads
from ..parts.markup import notice, table, tag, warn_of

_MEASURES = {"error_ratio": "Error ratio", "cosine": "Cosine"}
_METHOD = """
- **Phrases** are the binary nodes of the treebank’s trees. A phrase and its two children are each
  embedded alone, and a probe predicts the phrase’s vector from the children’s, *a* and *b*.
- **Probes.** *Sum* is a + b. *Left only* and *right only* copy one child. *Linear* is α₁a + α₂b,
  and *affine* adds a vector β. *Network* applies one small ReLU network to each coordinate; it is
  run on a table of 128 points and interpolated.
- **Cosine** compares the prediction with the true vector. It is high for any two vectors of some
  models, so the **error ratio** divides the distance to the true vector by the distance to a random
  phrase’s: 0 is perfect, and 1 is chance.
- Every score comes from a fold that did not train on the phrase. Intervals are 95%, over ten folds.
- **The paper** is Liu and Neubig (2022), *Are Representations Built from the Ground Up?* It used
  the full treebank, ten times this sample. Its values for GPT-2’s last token are not like for like:
  here the real last token is read, with no padding.
"""


class _Panel(NamedTuple):
    result: ProbeResult
    model: str
    representation: str
    rows: pd.DataFrame

    @property
    def title(self) -> str:
        return f"{self.model} · {self.representation}"

    def fits(self) -> pd.DataFrame:
        return self.result.fits().merge(self.rows[["representation", "layer"]].head(1))


def show() -> None:
    st.title("Composition probes")
    st.write("How well can a phrase’s vector be predicted from the vectors of its two halves?")
    results = available_results()
    views: dict[str, tuple[str, Callable[..., None]]] = {
        "compare": ("Compare", _compare),
        "learning": ("Learning curves", _learning),
        "layers": ("Layers", _layers),
        "weights": ("Weights", _weights),
    }
    view, draw = one_tab(views)
    layered = view == "layers"
    names = {key: r.entry.label for key, r in results.items() if len(r.layers) > 1 or not layered}
    usual = [k for k in names if (results[k].entry.shipped if layered else results[k].is_standard)]
    left, right = st.columns([4, 1])
    with left:
        ids = some_listed(
            "Models", names, "layered" if layered else "models", usual, names.__getitem__
        )
    if view in ("compare", "layers"):
        with right:
            draw = partial(draw, measure=one_of("Score", _MEASURES, "measure", size="large"))
    chosen = [results[key] for key in ids]
    warn_of(result.entry for result in chosen)
    if chosen:
        draw(chosen)
    else:
        notice(f"Pick a model. “{PROGRAM} probe” adds your own to the list.")
    with st.expander("Method and data"):
        st.markdown(_METHOD)
        counts = ((result.entry.label, result.manifest.counts) for result in chosen)
        rows = ([name, f"{n.scored:,}", f"{n.left_out:,}"] for name, n in counts)
        st.html(table(["Result", "Phrases", "Left out (too long)"], rows, "lined"))


def _compare(results: Sequence[ProbeResult], measure: str) -> None:
    st.caption(
        "An error ratio of 0 is a perfect prediction, and 1 is no closer than to a random phrase."
        if measure == "error_ratio"
        else "Mind each panel’s scale: some models put all their vectors in one narrow cone."
    )
    panels = _panels(results, paper=measure)
    _draw(panels, len(results), partial(figures.comparison_figure, measure=measure))
    _numbers(panels, measure)
    leads = [
        (panel.title, str(Figure.of("", affine_lead(panel.fits()), "number")))
        for panel in panels
        if measure == "cosine" and len(panel.rows) > 1 and (panel.rows["probe"] == "aff").any()
    ]
    if leads:
        st.header("The affine probe’s lead over the next best")
        st.html(table(["Vectors", "Lead in cosine (95% interval)"], leads, "lined"))


def _learning(results: Sequence[ProbeResult]) -> None:
    st.caption("How many phrases each learned probe needs, beside the best probe that learns none.")
    results = [result for result in results if result.manifest.settings.curves]
    if not results:
        notice("These results were made without learning curves. Pick another.")
        return
    _draw(
        _panels(results, ProbeResult.curves), len(results), figures.learning_figure, "train_share"
    )
    st.header("Area under the curve")
    _numbers(_panels(results, paper="auc"), "auc")


def _layers(results: Sequence[ProbeResult], measure: str) -> None:
    st.caption(
        "The paper looks at the last layer alone. An encoder’s first token is the same for every "
        "phrase at layer 0, so its error ratio is undefined there."
    )
    panels = _panels(results, every_layer=True)
    _draw(panels, len(results), partial(figures.layers_figure, measure=measure))


def _weights(results: Sequence[ProbeResult]) -> None:
    st.caption("The weights α₁ and α₂ that the probes learn, scaled so that their sizes sum to 1.")
    rows = pd.concat(panel.rows.assign(name=panel.title) for panel in _panels(results))
    learned = [probe for probe in ("aff", "lin") if (rows["probe"] == probe).any()]
    if not learned:
        notice("These results have no linear or affine probe. Pick another.")
        return
    probe = one_of("Probe", {name: labels.PROBES[name] for name in learned}, "probe")
    rows = rows[rows["probe"] == probe]
    alt = "The weight of the left and the right child, by model and representation"
    chart(
        figures.weights_figure(rows),
        rows,
        name="weights",
        alt=alt,
        about=f"{labels.PROBES[probe]} probe",
        commands=reporting(result.entry for result in results),
    )
    sizes = " or ".join(f"{n:,}" for n in sorted(set(rows["n_phrases"])))
    st.caption(
        f"Means over ten folds of n = {sizes} phrases, with 95% intervals. The paper gives one "
        "pair, for BERT’s first token: 12 and 20, which is 0.375 and 0.625."
    )


def _panels(
    results: Sequence[ProbeResult],
    source: Callable[[ProbeResult], pd.DataFrame] = ProbeResult.summary,
    *,
    paper: str | None = None,
    every_layer: bool = False,
) -> list[_Panel]:
    """One for each representation and result, with the paper's values for a measure beside ours."""
    panels = []
    for representation in reversed(REPRESENTATIONS):
        for result in results:
            rows, model = source(result), result.manifest.model
            rows = rows[rows["representation"] == representation].assign(model=model.name)
            rows["result"] = result.entry.label
            label, layer = result.entry.label, result.layers[-1]
            if not every_layer:
                rows = rows[rows["layer"] == layer]
                label += f" · layer {layer}" if layer != model.n_layers else ""
            if paper:
                name = comparable_name(result.manifest, layer)
                printed = paper_values(name, representation, paper)
                rows["paper"] = rows["probe"].map(printed["value"])
                rows["paper_note"] = [printed["note"].get(probe, "") for probe in rows["probe"]]
            if len(rows):
                panels.append(_Panel(result, label, labels.REPRESENTATIONS[representation], rows))
    return panels


def _draw(
    panels: Sequence[_Panel], in_a_row: int, draw: Callable[..., go.Figure], by: str | None = None
) -> None:
    cells = grid(len(panels), max(in_a_row, 2))
    for number, (cell, panel) in enumerate(zip(cells, panels, strict=False), 1):
        with cell:
            chart(
                draw(panel.rows, panel.model, panel.representation),
                panel.rows,
                name=f"probes-{number}",
                alt=f"Probes of {panel.title}",
                about="",
                commands=reporting([panel.result.entry], by),
            )


def _numbers(panels: Sequence[_Panel], measure: str) -> None:
    probes = [p for p in labels.PROBES if any((each.rows["probe"] == p).any() for each in panels)]
    lines = []
    for _, model, representation, rows in panels:
        cells = {row["probe"]: _cell(row, measure) for row in rows.to_dict("records")}
        note = next(filter(None, rows["paper_note"]), "")
        notes = [representation, *([f"Paper: {note}"] if note else [])]
        heading = tag("span", tag("b", model), (tag("small", text) for text in notes))
        lines.append([heading, *(cells.get(probe, "not run") for probe in probes)])
    st.html(table(["", *(labels.PROBES[probe] for probe in probes)], lines, "numbers"))
    table_downloads(lambda: pd.concat(panel.rows for panel in panels), "probes")


def _cell(row: dict[str, float], measure: str) -> str:
    low, high = (row.get(f"{measure}_ci_{end}", float("nan")) for end in ("low", "high"))
    value, bounds = labels.estimate_parts(row[measure], low, high, digits=3)
    parts = [value, tag("small", bounds.strip("()"))]
    if pd.notna(row["paper"]):
        parts.append(tag("small", f"paper {row['paper']:g}", cls="paper"))
    return tag("span", parts)
