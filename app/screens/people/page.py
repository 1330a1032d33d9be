"""People and models: do a model's scores follow people's ratings of the same phrases?"""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.plurals import counted
from cap_core.composition import people_tests
from cap_core.composition.paper_values import comparable_name, paper_values
from cap_core.figures import labels, numbers
from cap_core.figures.people import correlation_figure, scatter_figure
from cap_core.ratings.dataset import Dataset
from cap_core.ratings.phrase_sets import with_splits
from cap_core.stats import agreement
from cap_core.stats.estimates import holm

from ...data import ratings, studies
from ...data.probes import ProbeResult, Scores, available_results
from ...runtime import loaders
from ...runtime.access import is_owner
from ...runtime.background import IMPORTING
from ...widgets import choice, state
from ...widgets.admin import is_admin, sign_in
from ...widgets.chart import chart
from ...widgets.commands import command, folder_of, making
from ...widgets.markup import figures, links, notice, warn_of
from ...widgets.phrase_scoring import scores_for
from ...widgets.source_choice import STARTER, choose_scores, public_sets
from . import tables as people_tables
from .every_method import METHODS, REMAKE_COMMAND, every_method, own_ratings, with_ceiling

_METHOD = """
- **CHIP** has idioms and phrases of the same pattern and frequency, rated from 1 (not
  compositional) to 3 by the three annotators of Liu and Neubig (2022). A phrase is left out if a
  third or more of its raters said that it makes no sense. **α** is Krippendorff’s, and
  ordinal unless a study says otherwise.
- A **probe’s score** is the cosine between the phrase’s vector and the probe’s prediction from its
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


class _Model(NamedTuple):
    result: ProbeResult
    layer: int
    scores: pd.DataFrame
    """Of the set's phrases, at that layer."""
    is_complete: bool
    commands: list[str]


def show() -> None:
    st.title("People and models")
    st.write("Do models find the same phrases idiomatic as people do?")
    if studies.is_collected(state.get("data")) and not is_admin():
        st.write("This link is to ratings that were collected here, which need the password.")
        sign_in()
        st.html(links({"See the public ratings": "people"}))
        return
    every_method()
    with choice.expander("Use your own ratings", "own"):
        own_ratings()
    st.header("The paper’s probe, model by model")
    results, sets = available_results(), public_sets()
    names = {key: dataset.name for key, dataset in sets.items()}
    names |= studies.collected_sets() if is_admin() else {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        source = choice.one_listed("Ratings", names, "data", None, names.__getitem__, width=220)
        chosen = choose_scores(results)
    compared = [r for r in results.values() if r == chosen.result or r.is_standard]
    with st.container():  # for any warnings
        dataset = sets.get(source) or studies.collected(source)
        models = [_model(source, dataset, result, chosen) for result in compared]
    warn_of(result.entry for result in compared)
    with st.container():
        _offer_scoring(dataset, [model.result for model in models if not model.is_complete])

    own = models[compared.index(chosen.result)]
    if dataset.human().empty:
        st.caption("Nobody has rated these phrases here. This is how the model scores them.")
        _scatter(dataset, own, chosen)
    else:
        _analysis(dataset, [model for model in models if model.is_complete], own, chosen)
    with st.expander("Method"):
        st.markdown(METHODS + _METHOD[1:])
    if not is_admin():
        with st.expander("Your own studies"):
            sign_in()


def _model(source: str, dataset: Dataset, result: ProbeResult, chosen: Scores) -> _Model:
    """The chosen result is read at the chosen layer, and any other at its last."""
    layer = chosen.view.layer if result == chosen.result else result.layers[-1]
    scores = ratings.model_scores(dataset, result)
    unscored = dataset.phrases["phrase"].drop(scores["item"].unique())
    is_complete = not unscored.str.contains(r"\s").any()  # a single word has no children

    steps, study = making(result.entry), None if dataset.published else dataset.name
    if source == studies.TRIED:
        steps.append(command("ratings", "export", try_it=True) + " > tried.csv")
        steps.append(command("ratings", "import", "tried.csv", study=study))
    elif source == STARTER:
        steps.append(command("study", "create", study, phrases="starter"))
    layers = None if layer == result.manifest.model.n_layers else layer
    fitted = folder_of(result.entry)
    steps.append(command("chip", fitted=fitted, probes=chosen.probe, layers=layers, study=study))
    return _Model(result, layer, scores[scores["layer"] == layer], is_complete, steps)


def _offer_scoring(dataset: Dataset, missing: Sequence[ProbeResult]) -> None:
    """Offer to score the phrases that a model lacks.

    Models are compared on the same phrases or not at all.
    """
    if not missing:
        return
    names = ", ".join(result.entry.label for result in missing)
    problem = f"Left out of the comparison until they have scored every phrase: {names}."
    if not is_owner():
        own = dataset.name if is_admin() and dataset.name in studies.studies() else None
        notice(f"{problem} The app’s owner can score them with “{command('chip', study=own)}”.")
        return
    notice(problem)
    if st.button("Score them", type="primary"):
        with st.spinner("Loading a model and scoring…", show_time=True):
            with IMPORTING:
                from cap_core.composition.phrase_scores import fitted_scores
            phrases = with_splits(dataset.phrases, loaders.PARSER.wait)
            for result in missing:
                fitted_scores(phrases, result.entry.folder)
        st.rerun()


def _analysis(dataset: Dataset, models: Sequence[_Model], own: _Model, chosen: Scores) -> None:
    given, human = dataset.sensible(), dataset.human()
    alpha, ceiling = ratings.alpha_and_ceiling(given, dataset.level)
    value, bounds = numbers.estimate_parts(*alpha, digits=4)
    spread = "from {:.2f} to {:.2f}".format(*ceiling[1:])
    spread = "needs 10 shared phrases" if pd.isna(ceiling[0]) else spread
    among = f"of {len(dataset.phrases):,}, by {counted(given['rater'].nunique(), 'rater')}"
    bounds = f"{bounds or f'({agreement.NO_INTERVAL})'} n = {len(given):,} ratings"
    cards = [
        ("Phrases that made sense", f"{len(human):,}", among),
        ("Agreement on these (α)", value, bounds),
        ("One rater against the others (ρ)", numbers.number(ceiling[0]), spread),
    ]
    st.html(figures(cards))
    probe = chosen.probe
    tables = [_rows(dataset, m, probe) for m in models if (m.scores["probe"] == probe).any()]
    if not tables:
        return
    rows = pd.concat(tables, ignore_index=True)
    rows["p_holm"] = holm(rows["p"])
    alt = "Each model’s correlation with people, beside the paper’s and the human ceiling"
    figure = correlation_figure(rows.assign(paper=rows["paper_spearman"]), ceiling)
    made_by = [line for model in models for line in model.commands]
    made_by.append("# Holm's correction here covers all these models; a command's covers its own.")
    about = f"{dataset.name}, {labels.PROBES[probe].lower()} probe, n = {rows['n'].max():,}"
    about += f"; {chosen.result.entry.label} at layer {own.layer}, any others at their last"
    chart(
        figure,
        with_ceiling(rows, ceiling),
        name="correlations",
        alt=alt,
        about=about,
        commands=made_by,
    )

    st.header("Phrase by phrase")
    _scatter(dataset, own, chosen)
    factors, source = people_tests.human_correlations(dataset)
    published = f"Subphrase judgements from CHIP: {rows['subphrase_n_published'].max():,}"
    sources = f"{published}. Frequencies: {source}."
    with st.expander("The paper’s tests"):
        people_tables.tests_table(rows, factors, about, sources)


def _rows(dataset: Dataset, model: _Model, probe: str) -> pd.DataFrame:
    """A row for each representation, with the paper's values beside ours."""
    rows = people_tests.compare(dataset, model.scores, [probe])
    names = rows["representation"].map(labels.REPRESENTATIONS)
    rows.insert(0, "name", f"{model.result.entry.label} · " + names)
    rows.insert(1, "model", model.result.entry.label)
    name = comparable_name(model.result.manifest, model.layer) if dataset.published else ""
    for column, (_, measure) in people_tables.TESTS.items():
        cells = [paper_values(name, r, measure).reindex([probe]) for r in rows["representation"]]
        rows[f"paper_{column}"] = [cell["value"].iloc[0] for cell in cells]
        rows[f"paper_{column}_note"] = [cell["note"].fillna("").iloc[0] for cell in cells]
    return rows


def _our_scores(dataset: Dataset) -> pd.Series | None:
    """Our score for each item, or None while the model loads."""
    if dataset.published:
        return ratings.stored_use_scores(dataset)
    phrases = dataset.phrases["phrase"]
    try:
        found = scores_for([(phrase, ()) for phrase in phrases])
    except CapError as error:
        notice(str(error), "error")
        return None
    if found is None:
        return None
    return pd.Series([each and each.score for each in found], phrases.index, dtype=float)


def _scatter(dataset: Dataset, model: _Model, chosen: Scores) -> None:
    own = model.scores[model.scores["representation"] == chosen.view.representation]
    score = own[own["probe"] == chosen.probe].set_index("item")["cosine"]
    title, about = "The model’s score (cosine)", f"{dataset.name}; {chosen}"
    made_by = model.commands
    # A study's own page scores items in their sentences, where it knows which words were marked.
    has_sentences = "sentence" in dataset.phrases and dataset.phrases["sentence"].notna().any()
    if not has_sentences and choice.switch("Show our score instead", "better"):
        if (ours := _our_scores(dataset)) is None:
            return
        score, title, about = ours, "Our score", f"{dataset.name}; our score"
        made_by = [REMAKE_COMMAND if dataset.published else command("score", "phrases.csv")]
    phrases, human = dataset.phrases, dataset.human()
    items = phrases[["phrase"]].assign(is_idiom=dataset.is_idiom(), score=score)
    items = (items.assign(human=human) if len(human) else items).dropna()
    if items.empty:
        return
    if people_tests.all_one(items["score"]):
        notice("Every phrase has the same vector at this layer, so there is nothing to rank.")
        return
    left, right = st.columns([3, 2], gap="large") if len(human) else (st.container(),) * 2
    with left:
        alt = "The model’s score for each phrase, against people’s rating"
        figure = scatter_figure(items, title)
        saved = items.rename(columns={"human": "mean_rating"})
        chart(figure, saved, name="phrases", alt=alt, about=about, commands=made_by)
    if len(human):
        with right:
            people_tables.disagreements(items, dataset.scale)
