"""The items behind one point of a curve: which broke, which survived, and a way into each."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import WORDNET
from cap_core.corpora.tasks import TASKS
from cap_core.corpora.wordnet import read_wordnet
from cap_core.errors import CapError
from cap_core.results.points import items_at

from .. import labels
from ..access import is_owner, listed_models
from ..figures.curves import Curve
from ..stored import Sweep
from .markup import Html, notice, tag, token
from .paging import first_page, paged_table
from .waiting import offer_download


def item_list(sweep: Sweep, curve: Curve, layer: int, target_in_prompt: bool | None) -> None:
    items, protocols = items_at(
        sweep.items_with(target_in_prompt), sweep.pooled, curve.level, curve.protocol, layer
    )
    items["text"] = _texts(sweep, items)
    survived = int(items["survived"].sum())

    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound: dict[str, Any] = {"bind": "query-params", "on_change": first_page}
        outcome = st.segmented_control(
            "Outcome",
            ["Broke", "Survived"],
            default="Broke",
            required=True,
            key="show",
            size="large",
            **bound,
        )
        search = st.text_input(
            "Search",
            key="search",
            placeholder="A word in the prompt, target or prediction",
            **bound,
        )
    chosen = items[items["survived"] == (outcome == "Survived")]
    searched = chosen[["text", "target", *protocols]].fillna("").astype(str)
    hits = [
        searched[name].str.contains(search.strip(), case=False, regex=False) for name in searched
    ]
    chosen = chosen[pd.concat(hits, axis=1).any(axis=1)]

    rule = (" under at least one protocol", " under all") if len(protocols) > 1 else ("", "")
    st.caption(
        f"{len(items) - survived:,} broke{rule[0]}, and {survived:,} survived{rule[1]}. "
        + (f"{len(chosen):,} match the search. " if search.strip() else "")
        + "First come those whose predictions moved most (KL divergence, in nats)."
    )
    if chosen.empty:
        notice(f"No item {outcome.lower()} here" + (" that matches." if search.strip() else "."))
        return

    head = ["Prompt", "Target", *(labels.PROTOCOLS[p] for p in protocols), "KL", ""]
    paged_table(chosen, head, lambda item: _row(sweep, curve, layer, item, protocols), "items")


def _texts(sweep: Sweep, items: pd.DataFrame) -> pd.Series:
    """What each item puts into its task's template. Definitions are not stored, but looked up."""
    task = sweep.entry.folder.manifest.settings.task
    if task != "idm":
        return items["word" if task else "prompt"]
    if found := locate(WORDNET):
        try:
            with st.spinner("Reading WordNet…"):
                wordnet = read_wordnet(found.path)
            return items["synset"].map(lambda synset: TASKS[task].subject(wordnet[synset]))
        except CapError as error:
            notice(str(error) if is_owner() else "This server’s WordNet is damaged.", "error")
    else:
        offer_download(WORDNET, "Definitions", "Fetch WordNet")
    return items["prompt"]


def _row(
    sweep: Sweep, curve: Curve, layer: int, item: dict[str, Any], protocols: Sequence[str]
) -> list[str]:
    manifest = sweep.entry.folder.manifest
    settings = manifest.settings
    answers = [
        tag("span", token(item[p]), cls="kept" if item[f"{p}_correct"] else "lost")
        for p in protocols
    ]
    copied = tag("small", "in prompt", cls="badge") if item["target_in_prompt"] else ""
    cells = [tag("span", token(item["target"]), copied), *answers, f"{item['kl']:.2f}"]
    if pd.isna(item["text"]):
        return [tag("small", f"WordNet synset {item['synset']}"), *cells, ""]

    ending = tag("small", TASKS[settings.task].ending) if settings.task else ""
    opener: Html | str = ""
    if is_owner() or manifest.model.name in listed_models():
        href = labels.live_link(
            settings.task,
            item["text"],
            curve.level,
            next((p for p in protocols if not item[f"{p}_correct"]), protocols[0]),
            layer=layer,
            model=manifest.model.name,
            answer=item["target"],
            depth=settings.depth,
            join=str(settings.join_last_token).lower(),
            seed=settings.seed,
        )
        opener = tag("a", "Open live", href=href)
    return [tag("span", item["text"], ending, cls="prompt"), *cells, opener]
