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
from cap_core.settings import PROGRAM

from .. import labels
from ..access import is_owner, listed_models
from ..background import WORDNET_DOWNLOAD
from ..figures.curves import Curve
from ..stored import Sweep
from .chart import csv_button
from .markup import Html, notice, table, tag, token
from .waiting import watch

_PAGE = 10


def first_page() -> None:
    st.session_state["page"] = 1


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

    listing = st.container()
    pages = -(-len(chosen) // _PAGE)
    with st.container(horizontal=True, vertical_alignment="center"):
        page = st.pagination(pages, key="page", bind="query-params") if pages > 1 else 1
        csv_button(lambda: chosen, "items")
    head = ["Prompt", "Target", *(labels.PROTOCOLS[p] for p in protocols), "KL", ""]
    rows = [
        _row(sweep, curve, layer, item, protocols)
        for item in chosen.iloc[(page - 1) * _PAGE : page * _PAGE].to_dict("records")
    ]
    listing.html(table(head, rows, "items"))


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
        _offer_wordnet()
    return items["prompt"]


def _offer_wordnet() -> None:
    if not is_owner():
        notice(f"Definitions need WordNet. The app’s owner can fetch it with “{PROGRAM} data”.")
        return
    notice("Definitions come from WordNet, which is not on this computer yet.")
    if WORDNET_DOWNLOAD.running or WORDNET_DOWNLOAD.error or st.button("Fetch WordNet"):
        watch(WORDNET_DOWNLOAD, "wordnet")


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
