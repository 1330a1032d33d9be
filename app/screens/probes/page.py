"""Probes: how well each way of combining two children predicts their phrase."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cap_core.base.settings import PROGRAM
from cap_core.composition.options import REPRESENTATIONS
from cap_core.composition.paper_values import comparable_name, paper_values
from cap_core.composition.summary import affine_lead
from cap_core.figures import labels, numbers
from cap_core.figures import probes as figures
from cap_core.figures.panels import Panel, panels_figure
from cap_core.replication.claims import Figure

from ...data.probes import ProbeResult, available_results
from ...widgets import phone
from ...widgets.chart import chart
from ...widgets.choice import one_of, one_tab, some_listed, some_of
from ...widgets.commands import reporting
from ...widgets.downloads import table_downloads
from ...widgets.export_choice import export_choice
from ...widgets.markup import notice, table, tag, warn_of
from ...widgets.screen import chart_form

_MEASURES = {"error_ratio": "Error ratio", "cosine": "Cosine"}
_SCORES = _MEASURES | {"auc": "Area under the curve"}
_PAPER = (
    ". The paper is Liu and Neubig (2022), who used the full treebank. Their values for GPT-2’s "
    "last token are not like for like."
)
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
- The **best** probe has the best mean in its panel. Another’s interval may overlap with its own.
- **The paper** is Liu and Neubig (2022), *Are Representations Built from the Ground Up?* It used
  the full treebank, ten times this sample. Its values for GPT-2’s last token are not like for like:
  here the real last token is read, with no padding.
"""


class _Vectors(NamedTuple):
    """The rows of one result and representation, which make one panel."""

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
    st.write("How well do a phrase’s two halves predict its vector?")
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
    with phone.below_on_phone(horizontal=True, vertical_alignment="bottom"):
        parameter = "layered" if layered else "models"
        ids = some_listed("Models", names, parameter, usual, names.__getitem__, width=640)
        chosen = [results[key] for key in ids]
        vectors = _choose_vectors(chosen)
        if view in ("compare", "layers"):
            draw = partial(draw, measure=one_of("Score", _MEASURES, "measure", size="large"))
    warn_of(result.entry for result in chosen)
    if any(set(vectors) & set(result.manifest.settings.representations) for result in chosen):
        draw(chosen, vectors)
    elif chosen:
        notice("Pick a representation that these results have.")
    else:
        notice(f"Pick a model. “{PROGRAM} probe” adds your own to the list.")
    phone.controls_here()
    export_choice([result.entry for result in chosen])
    with st.expander("Method and data"):
        st.markdown(_METHOD)
        counts = ((result.entry.label, result.manifest.counts) for result in chosen)
        rows = ([name, f"{n.scored:,}", f"{n.left_out:,}"] for name, n in counts)
        st.html(table(["Result", "Phrases", "Left out (too long)"], rows, "lined"))


def _choose_vectors(results: Sequence[ProbeResult]) -> list[str]:
    """Several models open on the token average alone, which gives one row of panels."""
    offered = {name: labels.REPRESENTATIONS[name] for name in reversed(REPRESENTATIONS)}
    one_row = len(results) > 1 and all(
        "avg" in r.manifest.settings.representations for r in results
    )
    usual = ["avg"] if one_row else list(offered)
    return some_of("Representation", offered, "vectors", usual, size="large")


def _compare(results: Sequence[ProbeResult], vectors: Sequence[str], measure: str) -> None:
    panels = _panels(results, vectors, paper=measure)
    _draw(panels, len(results), partial(figures.comparison_panel, measure=measure), measure)
    if measure == "cosine":
        st.caption("Mind each panel’s scale: some models put all their vectors in one narrow cone.")
    folded = _table(panels, measure, expanded=len(results) == 1)
    leads = [
        (panel.title, str(Figure.of("", affine_lead(panel.fits()), "number")))
        for panel in panels
        if measure == "cosine" and len(panel.rows) > 1 and (panel.rows["probe"] == "aff").any()
    ]
    if leads:
        head = ["Vectors", "The affine probe’s lead over the next best (95% interval)"]
        folded.html(table(head, leads, "lined"))


def _learning(results: Sequence[ProbeResult], vectors: Sequence[str]) -> None:
    st.caption("How many phrases each learned probe needs, beside the best probe that learns none.")
    results = [result for result in results if result.manifest.settings.curves]
    if not results:
        notice("These results were made without learning curves. Pick another.")
        return
    panels = _panels(results, vectors, ProbeResult.curves)
    _draw(panels, len(results), figures.learning_panel, "cosine", "train_share")
    _table(_panels(results, vectors, paper="auc"), "auc", expanded=len(results) == 1)


def _layers(results: Sequence[ProbeResult], vectors: Sequence[str], measure: str) -> None:
    panels = _panels(results, vectors, every_layer=True)
    _draw(panels, len(results), partial(figures.layers_panel, measure=measure), measure)
    if "cls" in vectors:
        st.caption("At layer 0 an encoder’s first token never varies, so it has no error ratio.")


def _weights(results: Sequence[ProbeResult], vectors: Sequence[str]) -> None:
    st.caption("The weights α₁ and α₂ that the probes learn, scaled so that their sizes sum to 1.")
    rows = pd.concat(panel.rows.assign(name=panel.title) for panel in _panels(results, vectors))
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
        about=f"{labels.PROBES[probe]} probe; means over ten folds, with 95% intervals",
        commands=reporting(result.entry for result in results),
    )
    sizes = " or ".join(f"{n:,}" for n in sorted(set(rows["n_phrases"])))
    st.caption(
        f"Means over ten folds of n = {sizes} phrases, with 95% intervals. The paper gives one "
        "pair, for BERT’s first token: 12 and 20, which is 0.375 and 0.625."
    )


def _panels(
    results: Sequence[ProbeResult],
    vectors: Sequence[str],
    source: Callable[[ProbeResult], pd.DataFrame] = ProbeResult.summary,
    *,
    paper: str | None = None,
    every_layer: bool = False,
) -> list[_Vectors]:
    """One for each representation and result, with the paper's values for a measure beside ours."""
    panels = []
    for representation in (name for name in reversed(REPRESENTATIONS) if name in vectors):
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
                rows["is_best"] = figures.is_best(rows, paper)
            if len(rows):
                panels.append(_Vectors(result, label, labels.REPRESENTATIONS[representation], rows))
    return panels


def _draw(
    panels: Sequence[_Vectors],
    in_a_row: int,
    draw: Callable[..., Panel],
    measure: str,
    by: str | None = None,
) -> None:
    if not panels:
        return
    drawn = [draw(panel.rows, panel.model, panel.representation) for panel in panels]
    chart(
        panels_figure(drawn, chart_form(), in_a_row=min(max(in_a_row, 2), 3)),
        partial(_saved, panels, measure),
        name="probes-chart",
        alt=f"Probes of {'; '.join(panel.title for panel in panels)}",
        about=_about(measure),
        commands=reporting((panel.result.entry for panel in panels), by),
    )


def _about(measure: str) -> str:
    about = f"{_SCORES[measure]} of each probe"
    return about if measure == "auc" else f"{about}, with 95% intervals"


def _saved(panels: Sequence[_Vectors], measure: str) -> pd.DataFrame:
    return pd.concat(panel.rows for panel in panels).rename(columns={"paper": f"paper_{measure}"})


def _typeset(panels: Sequence[_Vectors], measure: str) -> pd.DataFrame:
    name, lines = _SCORES[measure], []
    for panel in panels:
        title = f"{panel.title}, n = {panel.rows['n_phrases'].iloc[0]:,}"
        for n, row in enumerate(panel.rows.to_dict("records")):
            probe = labels.PROBES[row["probe"]] + (" (best)" if row["is_best"] else "")
            paper = "–" if pd.isna(row["paper"]) else f"{row['paper']:g}"
            cells = " ".join(_estimate(row, measure)), f"{paper} {row['paper_note']}"
            lines.append(["" if n else title, probe, *cells])
    return pd.DataFrame(lines, columns=["Vectors", "Probe", name, "Paper"])


def _table(panels: Sequence[_Vectors], measure: str, expanded: bool) -> DeltaGenerator:
    probes = [p for p in labels.PROBES if any((each.rows["probe"] == p).any() for each in panels)]
    lines = []
    for _, model, representation, rows in panels:
        cells = {row["probe"]: _cell(row, measure) for row in rows.to_dict("records")}
        note = next(filter(None, rows["paper_note"]), "")
        notes = [representation, *([f"Paper: {note}"] if note else [])]
        heading = tag("span", tag("b", model), (tag("small", text) for text in notes))
        lines.append([heading, *(cells.get(probe, "not run") for probe in probes)])
    with (folded := st.expander(f"{_SCORES[measure]}, as a table", expanded)):
        st.html(table(["", *(labels.PROBES[probe] for probe in probes)], lines, "numbers"))
        saved, typeset = (partial(build, panels, measure) for build in (_saved, _typeset))
        has_paper = any(panel.rows["paper"].notna().any() for panel in panels)
        about = _about(measure) + (_PAPER if has_paper else "")
        table_downloads(saved, "probes", typeset, about)
    return folded


def _estimate(row: dict[str, float], measure: str) -> tuple[str, str]:
    low, high = (row.get(f"{measure}_ci_{end}", float("nan")) for end in ("low", "high"))
    return numbers.estimate_parts(row[measure], low, high, digits=3)


def _cell(row: dict[str, float], measure: str) -> str:
    value, bounds = _estimate(row, measure)
    parts = [tag("b", f"{value} ★") if row["is_best"] else value, tag("small", bounds.strip("()"))]
    if pd.notna(row["paper"]):
        parts.append(tag("small", f"paper {row['paper']:g}", cls="paper"))
    return tag("span", parts)
