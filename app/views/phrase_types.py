"""Phrase types: which kinds of phrase a model does not build from their parts."""

from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from cap_core.analysis.papers import comparable_name, paper_values
from cap_core.analysis.phrase_types import relative_to_all
from cap_core.base.settings import PROGRAM

from .. import labels
from ..data.probes import Scores, available_results
from ..figures import phrase_types as figures
from ..parts.chart import chart
from ..parts.choice import one_listed, one_of, some_listed, whole_number
from ..parts.commands import reporting
from ..parts.glosses import ENTITIES, gloss, is_rest
from ..parts.markup import Html, notice, tag, warn_of
from ..parts.paging import first_page
from ..parts.phrase_list import phrase_list
from ..parts.sources import choose_scores

_VIEWS = {"rule": "Rules", "parent": "Labels", "entity": "Entities", "length": "Length"}
_ORDERS = {"highest": "Highest error", "lowest": "Lowest", "commonest": "Commonest"}
_IS_ENTITY = {True: "All named entities", False: "Not a named entity"}
_SHOWN = 20
_MAX_COMPARED = 4
_METHOD = """
- **Error** is the cosine distance between a phrase’s vector and the probe’s prediction from its two
  children. A high error means that the model does not build the phrase from its parts.
- **Adjusting for length** divides a phrase’s error by the mean error of phrases of its length.
  Short phrases are harder to predict, so without it a ranking largely sorts types by length.
- **Rules** are those of the treebank after binarising: `NP|<JJ-NN>` is the rest of a noun phrase,
  here an adjective and a noun. Such *rests* are no constituents, and are ranked only if you ask.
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
    filters: str = ""


def show() -> None:
    st.title("Phrase types")
    st.write(
        "Which kinds of phrase are hardest to predict from their two halves? "
        "Click a point, or choose a type, to see its phrases."
    )
    results = available_results()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scores = choose_scores(results, on_change=_changed)
        view = one_of("Group by", _VIEWS, "view", on_change=_forget_choice, size="large")
    st.session_state["counted_for"] = st.session_state.get("model")
    warn_of([scores.result.entry])
    if scores.is_flat():
        notice("Every phrase has the same vector at this layer, so there is nothing to rank.")
    elif view == "entity" and scores.result.manifest.entity_tagger is None:
        notice(f"This result has no named entities. Run “{PROGRAM} data”, and probe again.")
    else:
        _explore(scores, view)
    with st.expander("Method"):
        st.markdown(_METHOD)


def _explore(scores: Scores, view: str) -> None:
    left, right = st.columns([6, 5], gap="large")
    with left:
        measure, groups = ("error", _lengths(scores)) if view == "length" else _rank(scores, view)
    if groups.ranked.empty:
        notice("No type has that many phrases. Lower the minimum count.")
        return
    scored, about = scores.table(), f"{scores}; {figures.AXES[measure]}"
    with right:
        chosen = groups.table.loc[_choose(groups.table["name"].to_dict())]
        described = (_describe(row, scored[measure]) for _, row in chosen.iterrows())
        st.html(tag("div", described, cls="types"))
    members = {row.name: scored[scored[row.column] == row.value] for row in chosen.itertuples()}
    marked, first = list(chosen.index), chosen["name"].iloc[0]
    listed = groups.table.drop(columns=["column", "value"]).rename(columns={"name": "type"})
    with left:
        chart(
            figures.length_figure(groups.ranked, marked)
            if view == "length"
            else figures.ranking_figure(groups.ranked, measure, scored[measure].mean(), marked),
            listed.reset_index(drop=True),
            name="types",
            alt="Mean reconstruction error by kind of phrase, with 95% intervals",
            about=about + groups.filters,
            commands=reporting([scores.result.entry], groups.ranked["column"].iloc[-1]),
            on_click=_pick,
        )
    histograms = figures.distribution_table(
        scored[measure], {name: rows[measure] for name, rows in members.items()}
    )
    with right:
        chart(
            figures.distribution_figure(histograms, measure),
            histograms,
            name="distribution",
            alt="The distribution of errors for the chosen kinds, and for all phrases",
            about=about,
            commands=reporting([scores.result.entry], "phrase"),
        )
    st.html(tag("h2", first, cls="section"))
    phrase_list(scores.result, members[first].assign(view=f"{scores}; {first}"), measure)


def _rank(scores: Scores, view: str) -> tuple[str, _Groups]:
    bound: dict[str, Any] = {"bind": "query-params", "on_change": _forget_choice}
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        plain: dict[str, Any] = {"label_visibility": "collapsed", "on_change": _forget_choice}
        order = one_listed("Order", _ORDERS, "order", None, _ORDERS.__getitem__, width=160, **plain)
        adjust = st.toggle(
            "Adjust for length", key="adjust", bind="query-params", on_change=first_page
        )
        with st.popover("Options", icon=":material/tune:", type="tertiary"):
            n = scores.result.manifest.counts.scored
            usual = min(max(n // 400, min(n // 100, 10), 1), 200)
            usual = min(usual, 30) if view == "entity" else usual
            minimum = whole_number(
                "Minimum count", f"min_{view}", usual, least=1, on_change=_forget_choice
            )
            if view == "rule" and st.toggle("Function tags", key="tags", **bound):
                view = "tagged_rule"
            rests = view == "entity" or st.toggle("Rests of phrases", key="rests", **bound)
    measure = "adjusted" if adjust else "error"
    table = _named(scores, view, measure)
    if not rests:
        table = table[[not is_rest(kind) for kind in table.index]]
    column, ascending = "n" if order == "commonest" else "mean", order == "lowest"
    table = table[table["n"] >= minimum].sort_values(column, ascending=ascending, kind="stable")
    st.caption(
        f"{min(len(table), _SHOWN)} of the {len(table):,} types that have {minimum:,} or more "
        "phrases. Each name is followed by its count."
    )
    ranked = table.head(_SHOWN)
    if view == "entity":
        overall = _named(scores, "is_entity", measure).iloc[::-1]
        table, ranked = pd.concat([overall, table]), pd.concat([overall, ranked])
    return measure, _Groups(table, ranked, f"; types with {minimum:,} or more phrases")


def _lengths(scores: Scores) -> _Groups:
    manifest = scores.result.manifest
    printed = paper_values(
        comparable_name(manifest, scores.view.layer), scores.view.representation, "length_spearman"
    )
    paper = ""
    if scores.probe in printed.index:
        paper = f" The paper’s value is {printed.loc[scores.probe, 'value']:g}."
    st.write(
        f"Spearman’s ρ between length and cosine is {labels.estimate(*scores.length_correlation())}"
        f", n = {manifest.counts.scored:,}.{paper}"
    )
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
    names = named.get(grouping, {})
    table = means.assign(
        gloss="" if names else list(map(gloss, values)), column=grouping, value=values
    )
    table.insert(0, "name", [names.get(value, value) for value in values])
    ids = [("any" if v else "none") if grouping == "is_entity" else str(v) for v in values]
    return table.astype({"value": object}).set_axis(ids)


def _choose(names: dict[str, str]) -> list[str]:
    """The type whose phrases are listed, then those that it is compared with."""
    first = one_listed("Type", names, "type", None, names.__getitem__, on_change=first_page)
    more: dict[str, Any] = {"placeholder": "Other types", "max_selections": _MAX_COMPARED - 1}
    others = some_listed("Compare with", names, "versus", [], names.__getitem__, **more)
    return list(dict.fromkeys([first, *others]))


def _describe(row: pd.Series, everything: pd.Series) -> Html:
    value = labels.estimate(row["mean"], row["ci_low"], row["ci_high"])
    amount = f"{value} times the usual error for its length"
    if everything.name == "error":
        times = labels.estimate(*relative_to_all(row, everything))
        amount = f"Mean error {value}, or {times} times that of all phrases"
    heading = tag("div", tag("b", row["name"]), f"  {row['gloss']}")
    return tag("div", heading, tag("small", f"{amount}, n = {row['n']:,}"))


def _pick(kind: str) -> None:
    st.session_state["type"] = kind
    first_page()


def _changed() -> None:
    """A minimum count that suits one result's sample does not suit another's."""
    state = st.session_state
    if state["model"] != state.get("counted_for"):
        state.update({f"min_{view}": None for view in _VIEWS if f"min_{view}" in state})
    first_page()


def _forget_choice() -> None:
    st.session_state.update(type=None, versus=[])
    first_page()
