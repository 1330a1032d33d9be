"""Phrase types: which kinds of phrase a model does not build from their parts."""

from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from cap_core.base.settings import PROGRAM
from cap_core.composition.paper_values import comparable_name, paper_values
from cap_core.composition.phrase_types import relative_to_all
from cap_core.figures import numbers
from cap_core.figures import phrase_types as figures
from cap_core.figures.panels import panels_figure

from ...data.probes import Scores, available_results
from ...widgets import markup, phone, state
from ...widgets.chart import chart
from ...widgets.choice import one_listed, one_of, some_listed, switch, whole_number
from ...widgets.commands import reporting
from ...widgets.markup import notice, tag, warn_of
from ...widgets.paging import first_page
from ...widgets.phrase_list import phrase_list
from ...widgets.rule_words import distinct_words
from ...widgets.screen import chart_form
from ...widgets.source_choice import choose_scores
from ...widgets.tag_names import ENTITIES, is_rest

_VIEWS = {"rule": "Rules", "parent": "Labels", "entity": "Entities", "length": "Length"}
_ORDERS = {"highest": "Highest error", "lowest": "Lowest", "commonest": "Commonest"}
_IS_ENTITY = {True: "All named entities", False: "Not a named entity"}
_SHOWN, _MOST_SHOWN = 8, 200
_MAX_COMPARED = 4
_METHOD = """
- **Error** is the cosine distance between a phrase’s vector and the probe’s prediction from its two
  children. A high error means that the model does not build the phrase from its parts.
- **Adjusting for length** divides a phrase’s error by the mean error of phrases of its length.
  Short phrases are harder to predict, so without it a ranking largely sorts types by length.
- **Rules** are those of the treebank, and hovering over one shows its code. A phrase of over two
  parts is split into its first part and its *rest*, which stands in square brackets. Rests are no
  constituents, and are ranked only if you ask.
  *Function tags* tell a subject from an object, as the paper does.
- **Named entities** are the phrases that spaCy tags as exactly one entity, in their own sentence.
- Intervals are 95%, and allow for phrases that share a sentence. Of many types, the extreme ones
  are partly so by chance: raise the minimum count to see which hold.
"""


class _Groups(NamedTuple):
    table: pd.DataFrame
    """Indexed by id, with a ``name``, and the ``column`` and ``value`` that select its phrases."""
    ranked: pd.DataFrame
    """The rows that are drawn."""
    shown: str = ""
    filters: str = ""


def show() -> None:
    st.title("Phrase types")
    st.write("Which kinds of phrase are hardest to predict from their halves? Click one.")
    results = available_results()
    with phone.below_on_phone(horizontal=True, vertical_alignment="bottom"):
        scores = choose_scores(results, on_change=_changed)
        view = one_of("Group by", _VIEWS, "view", on_change=_forget_choice, size="large")
    state.memory()["counted_for"] = state.get("model")
    warn_of([scores.result.entry])
    if scores.is_flat():
        notice("Every phrase has the same vector at this layer, so there is nothing to rank.")
    elif view == "entity" and scores.result.manifest.entity_tagger is None:
        notice(f"This result has no named entities. Run “{PROGRAM} data”, and probe again.")
    else:
        _explore(scores, view)
    phone.controls_here()
    with st.expander("Method"):
        st.markdown(_METHOD)


def _explore(scores: Scores, view: str) -> None:
    left, right = st.columns([1, 1], gap="large")
    with left:
        measure, groups = ("error", _lengths(scores)) if view == "length" else _rank(scores, view)
    if groups.ranked.empty:
        notice("No type has that many phrases. Lower the minimum count.")
        return
    scored, names = scores.table(), groups.table["name"].to_dict()
    with right:
        first = one_listed("Type", names, "type", None, names.__getitem__, on_change=first_page)
        own = groups.table.loc[first]
        st.html(tag("small", _describe(own, scored[measure]), cls="type", title=own["code"]))
        members = scored[scored[own["column"]] == own["value"]]
        phrase_list(scores.result, members, measure, f"{scores}; {own['name']}")
    with st.expander("Compare distributions", "versus" in state.names()):
        more: dict[str, Any] = {"placeholder": "Other types", "max_selections": _MAX_COMPARED - 1}
        others = some_listed("Compare with", names, "versus", [], names.__getitem__, **more)
        chosen = groups.table.loc[list(dict.fromkeys([first, *others]))]
        _distributions(scores, chosen, measure)
    with left:
        _ranking(scores, groups, list(chosen.index), measure, view)


def _ranking(scores: Scores, groups: _Groups, chosen: list[str], measure: str, view: str) -> None:
    model, overall = scores.result.entry.label, scores.table()[measure].mean()
    colours = dict(zip(chosen, figures.type_colours(model), strict=False))
    form, heading = chart_form(0.48), (model, groups.shown)
    if view == "length":
        panel = figures.length_panel(groups.ranked, colours, heading)
    else:
        panel = figures.ranking_panel(groups.ranked, measure, overall, colours, heading, form)
    listed = groups.ranked.drop(columns=["column", "value"]).rename(columns={"name": "type"})
    chart(
        panels_figure([panel], form),
        listed.reset_index(drop=True).assign(mean_of_all_phrases=overall),
        name="types",
        alt="Mean reconstruction error by kind of phrase, with 95% intervals",
        about=f"{scores}; {figures.AXES[measure]}, with 95% intervals{groups.filters}",
        commands=reporting([scores.result.entry], groups.ranked["column"].iloc[-1]),
        on_click=_pick,
    )


def _distributions(scores: Scores, chosen: pd.DataFrame, measure: str) -> None:
    scored, model = scores.table(), scores.result.entry.label
    members = {
        r.name: scored.loc[scored[r.column] == r.value, measure] for r in chosen.itertuples()
    }
    histograms = figures.distribution_table(scored[measure], members)
    panels = figures.distribution_panels(histograms, measure, figures.type_colours(model))
    chart(
        panels_figure(panels, chart_form(0.97), in_a_row=2),
        histograms,
        name="distribution",
        alt="The distribution of errors for the chosen kinds, and for all phrases",
        about=f"{scores}; {figures.AXES[measure]}",
        commands=reporting([scores.result.entry], "phrase"),
    )
    rows = (
        [tag("span", row["name"], title=row["code"], cls="prose"), _describe(row, scored[measure])]
        for _, row in chosen.iterrows()
    )
    st.html(markup.table(["Type", "Mean (95% interval)"], rows, "lined compared"))


def _rank(scores: Scores, view: str) -> tuple[str, _Groups]:
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        plain: dict[str, Any] = {"label_visibility": "collapsed", "on_change": _forget_choice}
        order = one_listed("Order", _ORDERS, "order", None, _ORDERS.__getitem__, width=160, **plain)
        adjust = switch("Adjust for length", "adjust", on_change=first_page)
        with st.popover("Options", icon=":material/tune:", type="tertiary"):
            n = scores.result.manifest.counts.scored
            usual = min(max(n // 400, min(n // 100, 10), 1), 200)
            usual = min(usual, 30) if view == "entity" else usual
            minimum = whole_number(
                "Minimum count", f"min_{view}", usual, least=1, on_change=_forget_choice
            )
            shown = whole_number("Types shown", "shown", _SHOWN, least=1, most=_MOST_SHOWN)
            if view == "rule" and switch("Function tags", "tags", on_change=_forget_choice):
                view = "tagged_rule"
            rests = view == "entity" or switch(
                "Rests of phrases", "rests", on_change=_forget_choice
            )
    measure = "adjusted" if adjust else "error"
    table = _named(scores, view, measure)
    if not rests:
        table = table[[not is_rest(kind) for kind in table.index]]
    column, ascending = "n" if order == "commonest" else "mean", order == "lowest"
    table = table[table["n"] >= minimum].sort_values(column, ascending=ascending, kind="stable")
    ranked = table.head(shown)
    counted = f"{len(ranked)} of {len(table):,} types with n ≥ {minimum:,}"
    if view == "entity":
        overall = _named(scores, "is_entity", measure).iloc[::-1]
        table, ranked = pd.concat([overall, table]), pd.concat([overall, ranked])
    filters = f"; types with n ≥ {minimum:,}, {order} first"
    if rests and view != "entity":
        filters += ", rests included"
    return measure, _Groups(table, ranked, counted, filters)


def _lengths(scores: Scores) -> _Groups:
    manifest = scores.result.manifest
    printed = paper_values(
        comparable_name(manifest, scores.view.layer), scores.view.representation, "length_spearman"
    )
    paper = ""
    if scores.probe in printed.index:
        paper = f" The paper’s value is {printed.loc[scores.probe, 'value']:g}."
    rho, n = numbers.estimate(*scores.length_correlation()), manifest.counts.scored
    st.write(f"Spearman’s ρ between length and cosine is {rho}, n = {n:,}.{paper}")
    table = _named(scores, "length", "error")
    return _Groups(table, table)


def _named(scores: Scores, grouping: str, measure: str) -> pd.DataFrame:
    means = scores.means(grouping, measure)
    values = list(means.index)
    named: dict[str, dict[Any, str]] = {
        "is_entity": _IS_ENTITY,
        "entity": ENTITIES,
        "length": {value: f"{value} words" for value in values},
    }
    names = named.get(grouping) or dict(zip(values, distinct_words(values), strict=True))
    table = means.assign(code="" if grouping in named else values, column=grouping, value=values)
    table.insert(0, "name", [names.get(value, value) for value in values])
    ids = [("any" if v else "none") if grouping == "is_entity" else str(v) for v in values]
    return table.astype({"value": object}).set_axis(ids)


def _describe(row: pd.Series, everything: pd.Series) -> str:
    value = numbers.estimate(row["mean"], row["ci_low"], row["ci_high"])
    amount = f"{value} times the usual error for its length"
    if everything.name == "error":
        times = numbers.estimate(*relative_to_all(row, everything))
        amount = f"Error {value}, or {times} times the mean"
    return f"{amount}, n = {row['n']:,}"


def _pick(kind: str) -> None:
    state.update(type=kind)
    first_page()


def _changed() -> None:
    """A minimum count that suits one result's sample does not suit another's."""
    if state.get("model") != state.memory().get("counted_for"):
        state.forget(*(f"min_{view}" for view in _VIEWS))
    first_page()


def _forget_choice() -> None:
    state.forget("type", "versus")
    first_page()
