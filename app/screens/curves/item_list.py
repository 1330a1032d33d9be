"""The items behind one point of a curve: which broke, which survived, and a way into each."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from cap_core.base.errors import CapError
from cap_core.corpora.blimp import BLIMP_TASK, read_blimp
from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import BLIMP, WORDNET
from cap_core.corpora.tasks import TASKS
from cap_core.corpora.wordnet import look_up
from cap_core.figures import labels
from cap_core.pooling.analysis.loaded_sweep import Sweep, copied_among_broken
from cap_core.replication.claims import Figure
from cap_core.text.prompts import Template
from cap_core.text.segment import LEVELS
from cap_core.text.tree import DEFAULT_PARSER

from ...data.curves import StoredCurve
from ...runtime.access import listed_models
from ...widgets.choice import one_of
from ...widgets.links import live_link
from ...widgets.markup import Html, notice, tag, token, unreadable
from ...widgets.paging import first_page, paged_table, search_box
from ...widgets.reruns import fragment
from ...widgets.variant_form import variant_state
from ...widgets.waiting import offer_download
from .whole_words import can_run, with_whole_words

_OUTCOMES = {"broke": "Broke", "survived": "Survived"}
_ABOUT_WORDS = (
    "A tick means that the target’s own tokens survive, even if the word then goes on. A sweep "
    "stores only the tokens that it scores, and the search and the CSV file use those. The model "
    "finishes the words on screen, and “…” marks any that it has not."
)


@fragment
def item_list(curve: StoredCurve, layer: int) -> None:
    sweep, (items, protocols) = curve.sweep, curve.items(layer)
    n_untouched = int(items["nothing_pooled"].sum())
    if curve.sets_apart:
        items = items[~items["nothing_pooled"].astype(bool)]
    items = items.assign(text=_texts(sweep, items))
    if sweep.manifest.settings.underscores == "spaces":
        items["text"] = items["text"].str.replace("_", " ")

    with st.container(horizontal=True, vertical_alignment="bottom"):
        outcome = one_of("Outcome", _OUTCOMES, "show", size="large", on_change=first_page)
        wanted = search_box("A prompt, target or prediction").strip()

    chosen = items[items["survived"] == (outcome == "survived")]
    said = _counts(items, len(protocols) > 1, n_untouched, curve.sets_apart)
    if wanted:
        searched = chosen[["text", "target", *protocols]].fillna("").astype(str)
        hits = [searched[name].str.contains(wanted, case=False, regex=False) for name in searched]
        chosen = chosen[pd.concat(hits, axis=1).any(axis=1)]
        said.append(f"{len(chosen):,} match the search.")
    st.caption(" ".join([*said, "Those that moved most (KL) come first."]))
    if chosen.empty:
        notice(f"No item {outcome} here" + (" that matches." if wanted else "."))
        return

    def finished(shown: pd.DataFrame) -> Iterator[pd.DataFrame]:
        template = _template(sweep)
        prompts = template.before + shown["text"].astype("string") + template.after
        return with_whole_words(shown.assign(prompt=prompts), curve, layer, protocols)

    head = ["Prompt", "Target", *(labels.PROTOCOLS[p] for p in protocols), "KL", ""]
    matching = f", matching “{wanted}”" if wanted else ""
    chosen = chosen.assign(view=f"{curve.name}, layer {layer}, {outcome}{matching}{curve.only}")
    paged_table(chosen, head, lambda item: _row(curve, layer, item, protocols), "items", finished)
    if not curve.of_pairs:
        st.caption(_ABOUT_WORDS)


def _counts(items: pd.DataFrame, averaged: bool, n_untouched: int, set_apart: bool) -> list[str]:
    """Sentences that say how many items broke, survived, or had nothing to pool."""
    n_survived = int(items["survived"].sum())
    broke, survived = f"{len(items) - n_survived:,} broke", f"{n_survived:,} survived"
    if averaged:
        broke += " under some protocol (the drop is their average)"
        survived += " under all"
    said = [f"{broke}, and {survived}."]
    if (copied := Figure.of("", copied_among_broken(items), "share")).value:
        said.append(f"Of those that broke, {copied} had the target in the prompt.")
    if n_untouched:
        fate = "are not counted" if set_apart else "could not break"
        said.append(f"{n_untouched:,} had nothing to pool, and so {fate}.")
    return said


def _template(sweep: Sweep) -> Template:
    return Template.read(sweep.manifest.template or "{}")


def _texts(sweep: Sweep, items: pd.DataFrame) -> pd.Series:
    """What each item puts into its task's template. A corpus's sentences are looked up."""
    task, template = sweep.manifest.settings.task, _template(sweep)
    if task is None:
        return items["prompt"].str.removeprefix(template.before).str.removesuffix(template.after)
    if task == BLIMP_TASK:
        corpus, name, what = BLIMP, "BLiMP", "Sentences"
    elif task == "idm":
        corpus, name, what = WORDNET, "WordNet", "Definitions"
    else:
        return items["word"]
    if found := locate(corpus):
        try:
            if corpus is BLIMP:
                return items["item"].map({p.key: p.subject for p in read_blimp(found.path)})
            wordnet = look_up(found.path, frozenset(items["synset"]))
            return items["synset"].map(lambda synset: TASKS[task].subject(wordnet[synset]))
        except CapError as error:
            unreadable(name, error)
    else:
        offer_download(corpus, what, f"Fetch {name}")
    return items["prompt"]


def _row(
    curve: StoredCurve, layer: int, item: dict[str, Any], protocols: Sequence[str]
) -> list[str]:
    manifest = curve.sweep.manifest
    settings = manifest.settings
    answers = [
        tag("span", token(item[p]), cls="kept" if item[f"{p}_correct"] else "lost")
        for p in protocols
    ]
    copied = tag("small", "in prompt", cls="badge") if item["target_in_prompt"] else ""
    foil = "" if pd.isna(item["foil"]) else tag("small", f" not {item['foil']}")
    cells = [tag("span", token(item["target"]), foil, copied), *answers, f"{item['kl']:.2f}"]
    if pd.isna(item["text"]):
        unknown = item["item"] if pd.isna(item["synset"]) else f"WordNet synset {item['synset']}"
        return [tag("small", unknown), *cells, ""]

    template = _template(curve.sweep)
    opener: Html | str = ""
    if _opens_live(curve):
        href = live_link(
            settings.task,
            item["text"],
            level=curve.level,
            protocol=next((p for p in protocols if not item[f"{p}_correct"]), protocols[0]),
            layer=layer,
            model=None if manifest.model.name == listed_models()[0] else manifest.model.name,
            answer=item["target"],
            **variant_state(settings),
        )
        opener = tag("a", "Open live", href=href)
    before, after = (
        tag("small", part) if part else "" for part in (template.before, template.after)
    )
    return [tag("span", before, item["text"], after, cls="prompt"), *cells, opener]


def _opens_live(curve: StoredCurve) -> bool:
    """The page Live takes no item's spans, parse or foil."""
    return (
        can_run(curve)
        and curve.level in LEVELS
        and not curve.of_pairs
        and curve.sweep.manifest.settings.parser == DEFAULT_PARSER
    )
