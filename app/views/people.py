"""People and models: do a model's scores follow people's ratings of the same phrases?"""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from cap_core.analysis.estimates import holm
from cap_core.analysis.papers import comparable_name, paper_values
from cap_core.base.settings import PROGRAM
from cap_core.ratings import agreement, comparison
from cap_core.ratings.dataset import Dataset
from cap_core.ratings.model_scores import pairs_of, pairs_sha256
from cap_core.ratings.phrase_sets import with_published, with_splits
from cap_core.study import tryouts
from cap_core.study.records import read_records
from cap_core.study.storage.database import open_database
from cap_core.study.studies import list_studies

from .. import labels
from ..data import ratings as rated
from ..data.probes import ProbeResult, Scores
from ..figures.people import correlation_figure, scatter_figure
from ..parts import people_tables
from ..parts.admin import is_admin, sign_in
from ..parts.chart import chart
from ..parts.choice import one_listed
from ..parts.commands import command, folder_of, making
from ..parts.markup import figures, links, notice, warn_of
from ..parts.sources import (
    available_results,
    choose_scores,
    model_scores,
    public_sets,
    search_command,
)
from ..runtime import loaders
from ..runtime.access import is_owner
from ..runtime.background import IMPORTING

_STUDY = "Study: "
_METHOD = """
- **CHIP** has idioms and phrases of the same pattern and frequency, rated from 1 (not
  compositional) to 3 by the three annotators of Liu and Neubig (2022). A phrase is left out if a
  third or more of its raters said that it makes no sense. **α** is Krippendorff’s, ordinal.
- A **model’s score** is the cosine between the phrase’s vector and the probe’s prediction from its
  children. Its rank counts from the lowest.
- Intervals are 95%, and a correlation has one from ten phrases on. Holm’s correction
  covers the rows of the table.
- **Subphrase test:** is the child that people say contributes more also the nearer one in the
  model? CHIP publishes 30 such judgements, fewer than the paper used. A study collects more,
  and borrows CHIP’s for a phrase that it rated without asking this.
- **Idiomaticity test:** where people rated an idiom below its match, does the model? For both
  tests, chance is 50%. A star on a value of the paper’s marks a likely misprint.
- **The starter set** is model-written for this project, and has no ratings until you collect some.
"""


def show() -> None:
    st.title("People and models")
    st.write("Do models find the same phrases idiomatic as people do?")
    linked = st.query_params.get("data", "")
    if linked.startswith((_STUDY, tryouts.NAME)) and not is_admin():
        st.write("This link is to ratings that were collected here, which need the password.")
        sign_in()
        st.html(links({"See the public ratings": "people"}))
        return
    results = available_results()
    sets = public_sets()
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        dataset = _choose_dataset(sets)
        chosen = choose_scores(results)
    compared = [
        p for p in results if p == chosen.probed or (p.entry.shipped and len(p.layers) == 1)
    ]
    with st.container():  # for any warnings
        scores = {probed.entry.label: model_scores(dataset, probed) for probed in compared}
    missing = [p for p in compared if _lacks_some(dataset, scores[p.entry.label])]
    warn_of(probed.entry for probed in compared)
    with st.container():
        _offer_scoring(dataset, missing)
    compared = [probed for probed in compared if probed not in missing]

    if dataset.human().empty:
        st.caption("Nobody has rated these phrases here. This is how the model scores them.")
        _scatter(dataset, scores, chosen)
    else:
        _analysis(dataset, compared, scores, chosen)
    st.header("A better score")
    people_tables.search_summary(rated.better_score())
    with st.expander("Method"):
        st.markdown(_METHOD)
    if not is_admin():
        with st.expander("Your own studies"):
            sign_in()


def _choose_dataset(sets: dict[str, Dataset]) -> Dataset:
    studies = {_STUDY + s.name: s for s in list_studies(open_database())} if is_admin() else {}
    names = [*sets, *studies, *([tryouts.NAME] if is_admin() else [])]
    name = one_listed("Ratings", names, "data", width=220)
    if name in studies:
        return with_published(read_records(open_database(), studies[name]).dataset())
    if is_admin() and name == tryouts.NAME:
        return with_published(tryouts.tryout_dataset(open_database()))
    return sets[name]


def _lacks_some(dataset: Dataset, scores: pd.DataFrame) -> bool:
    several_words = dataset.phrases["phrase"].str.contains(r"\s")
    return bool(several_words.drop(scores["item"].unique()).any())


def _offer_scoring(dataset: Dataset, missing: Sequence[ProbeResult]) -> None:
    """Models are compared on the same phrases or not at all."""
    if not missing:
        return
    names = ", ".join(probed.entry.label for probed in missing)
    problem = f"Left out of the comparison until they have scored every phrase: {names}."
    if not is_owner():
        notice(f"{problem} The app’s owner can score them with “{PROGRAM} chip”.")
        return
    notice(problem)
    if st.button("Score them", type="primary"):
        with st.spinner("Loading a model and scoring…", show_time=True):
            with IMPORTING:
                from cap_core.jobs.scores import fitted_scores
            phrases = with_splits(dataset.phrases, loaders.PARSER.wait)
            for probed in missing:
                fitted_scores(phrases, probed.entry.folder)
        st.rerun()


def _analysis(
    dataset: Dataset,
    compared: Sequence[ProbeResult],
    scores: dict[str, pd.DataFrame],
    chosen: Scores,
) -> None:
    ratings, human = dataset.sensible(), dataset.human()
    alpha, ceiling = _agreement(ratings)
    value, bounds = labels.estimate_parts(*alpha, digits=4)
    spread = (
        "needs 10 shared phrases"
        if pd.isna(ceiling[0])
        else "from {:.2f} to {:.2f}".format(*ceiling[1:])
    )
    cards = [
        (
            "Phrases that made sense",
            f"{len(human):,}",
            f"of {len(dataset.phrases):,}, by {labels.count(ratings['rater'].nunique(), 'rater')}",
        ),
        (
            "Agreement on these (α)",
            value,
            f"{bounds or f'({agreement.NO_INTERVAL})'} n = {len(ratings):,} ratings",
        ),
        ("One rater against the others (ρ)", labels.number(ceiling[0]), spread),
    ]
    st.html(figures(cards))
    tables = [_rows(dataset, probed, scores[probed.entry.label], chosen) for probed in compared]
    if not (tables := [rows for rows in tables if rows is not None]):
        return
    rows = pd.concat(tables, ignore_index=True)
    rows["p_holm"] = holm(rows["p"])
    alt = "Each model’s correlation with people, beside the paper’s and the human ceiling"
    figure = correlation_figure(rows.assign(paper=rows["paper_spearman"]), ceiling)
    made_by = [line for probed in compared for line in _commands(dataset, probed, chosen)]
    made_by.append("# Holm's correction here covers all these models; a command's covers its own.")
    about = f"{dataset.name}, {labels.PROBES[chosen.probe].lower()} probe, n = {rows['n'].max():,}"
    chart(figure, rows, name="correlations", alt=alt, about=about, commands=made_by)

    st.header("Phrase by phrase")
    _scatter(dataset, scores, chosen)
    st.header("The paper’s tests")
    factors, source = comparison.human_correlations(dataset)
    people: dict[str, Any] = {}
    for name, found in factors.items():
        ends = (f"{name}_spearman{end}" for end in ("", "_ci_low", "_ci_high"))
        people |= zip(ends, found, strict=False)
    people_tables.tests_table(rows, people, about)
    published = f"Subphrase judgements from CHIP: {rows['subphrase_n_published'].max():,}"
    st.caption(f"{published}. Frequencies: {source}.")


@st.cache_data(show_spinner="Measuring agreement…", max_entries=16)
def _agreement(ratings: pd.DataFrame) -> tuple[tuple[float, float, float], ...]:
    return agreement.alpha_with_interval(ratings), agreement.ceiling(ratings)


def _rows(
    dataset: Dataset, probed: ProbeResult, scores: pd.DataFrame, chosen: Scores
) -> pd.DataFrame | None:
    """A row for each representation, under the chosen probe."""
    layer = chosen.view.layer if probed == chosen.probed else probed.layers[-1]
    scores = scores[scores["layer"] == layer]
    if not (scores["probe"] == chosen.probe).any():
        return None
    rows = comparison.compare(dataset, scores, [chosen.probe])
    names = rows["representation"].map(labels.REPRESENTATIONS)
    rows.insert(0, "name", f"{probed.entry.label} · " + names)
    name = comparable_name(probed.manifest, layer) if dataset.published else ""
    for column, (_, measure) in people_tables.TESTS.items():
        cells = [
            paper_values(name, r, measure).reindex([chosen.probe]) for r in rows["representation"]
        ]
        rows[f"paper_{column}"] = [cell["value"].iloc[0] for cell in cells]
        rows[f"note_{column}"] = [cell["note"].fillna("").iloc[0] for cell in cells]
    return rows


def _commands(dataset: Dataset, probed: ProbeResult, chosen: Scores) -> list[str]:
    layer = chosen.view.layer if probed == chosen.probed else probed.layers[-1]
    layers = None if layer == probed.manifest.model.n_layers else layer
    options = {"fitted": folder_of(probed.entry), "probes": chosen.probe, "layers": layers}
    steps, study = making(probed.entry), None if dataset.published else dataset.name
    if dataset.name == tryouts.NAME:
        steps.append(command("ratings", "export", try_it=True) + " > tried.csv")
        steps.append(command("ratings", "import", "tried.csv", study=study))
    elif dataset.name == rated.starter().name:
        steps.append(command("study", "create", study, phrases="starter"))
    return [*steps, command("chip", **options, study=study)]


def _scatter(dataset: Dataset, scores: dict[str, pd.DataFrame], chosen: Scores) -> None:
    own = scores[chosen.probed.entry.label]
    own = own[
        (own[["representation", "layer", "probe"]] == [*chosen.view, chosen.probe]).all(axis=1)
    ]
    score, title = own.set_index("item")["cosine"], "The model’s score (cosine)"
    made_by, about = _commands(dataset, chosen.probed, chosen), f"{dataset.name}; {chosen}"
    search = rated.better_score()
    searched = pairs_sha256(pairs_of(dataset.phrases)) == search.input_sha256
    if searched and st.toggle(
        "The better score, on its held-out half", key="better", bind="query-params"
    ):
        score = pd.Series(search.outcome.scores)[list(search.outcome.is_held_out)]
        title, made_by = "The better score (mean rank)", [search_command()]
        about = f"{dataset.name}, the held-out half"
    phrases, human = dataset.phrases, dataset.human()
    items = phrases[["phrase"]].assign(is_idiom=dataset.is_idiom(), score=score)
    items = (items.assign(human=human) if len(human) else items).dropna()
    if items.empty:
        return
    if comparison.all_one(items["score"]):
        notice("Every phrase has the same vector at this layer, so there is nothing to rank.")
        return
    left, right = st.columns([3, 2], gap="large") if len(human) else (st.container(),) * 2
    with left:
        alt = "The model’s score for each phrase, against people’s rating"
        chart(
            scatter_figure(items, title),
            items,
            name="phrases",
            alt=alt,
            about=about,
            commands=made_by,
        )
    if len(human):
        with right:
            people_tables.disagreements(items, dataset.scale)
