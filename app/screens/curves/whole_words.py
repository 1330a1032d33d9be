"""Whole words for the items on screen in a sweep's list, from the model that made the sweep."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from cap_core.base.errors import CapError
from cap_core.text.words import may_go_on

from ...data.curves import StoredCurve
from ...runtime import loaders
from ...runtime.access import is_owner, listed_models
from ...runtime.model_queue import Stepwise
from ...widgets.waiting import in_turn, watch

if TYPE_CHECKING:
    from cap_core.models.language_model import LanguageModel

Words = dict[tuple[str, str], str]
"""By item and protocol."""


def can_run(curve: StoredCurve) -> bool:
    """Whether this visitor may run the curve's model. Shipped fine-tunings have no weights."""
    model = curve.sweep.manifest.model
    allowed = is_owner() or model.name in listed_models()
    return allowed and not (curve.sweep.entry.shipped and model.tuned_from)


def with_whole_words(
    shown: pd.DataFrame, curve: StoredCurve, layer: int, protocols: Sequence[str]
) -> Iterator[pd.DataFrame]:
    """The same items at once, and again when the model has written each prediction's word out.

    ``shown`` has a ``prompt`` wherever it is known. A prediction that is not finished ends in an
    ellipsis if its word may go on.
    """
    if curve.of_pairs or curve.sweep.manifest.model_kind == "masked":  # these are whole already
        yield shown
        return
    yield _with_words(shown, protocols, {})
    prompts = shown.dropna(subset="prompt").set_index("item")["prompt"].to_dict()
    if prompts and can_run(curve) and (model := _model(curve)):
        yield _with_words(shown, protocols, _finished(model, curve, layer, protocols, prompts))


def _with_words(shown: pd.DataFrame, protocols: Sequence[str], words: Words) -> pd.DataFrame:
    return shown.assign(
        **{
            protocol: [
                words.get((item, protocol)) or _unfinished(begun)
                for item, begun in zip(shown["item"], shown[protocol], strict=True)
            ]
            for protocol in protocols
        }
    )


def _unfinished(begun: str) -> str:
    last_word = begun.rpartition(" ")[2]
    return f"{begun}…" if last_word and may_go_on(last_word) else begun


def _model(curve: StoredCurve) -> "LanguageModel | None":
    """Only a model that the app offers anyway, and that is on disk, is loaded without a click."""
    from cap_core.models.files import locate_model

    info = curve.sweep.manifest.model
    job = loaders.language_model(info.name)
    if job.result:
        return job.result if job.result.info.revision == info.revision else None
    try:
        on_disk = locate_model(info.name) is not None
    except CapError:  # its folder has been moved or damaged
        return None
    wanted = job.running or job.finished or (on_disk and info.name in listed_models())
    if not wanted and is_owner():
        verb = "Load" if on_disk else "Download"
        wanted = st.button(f"{verb} the model to finish these words", type="tertiary")
    if wanted:
        watch(job, "whole-words")
    return job.result


def _finished(
    model: "LanguageModel",
    curve: StoredCurve,
    layer: int,
    protocols: Sequence[str],
    prompts: Mapping[str, str],
) -> Words:
    from cap_core.pooling.live.whole_words import StoredRun, finished_words

    def steps() -> Generator[float, None, Words]:
        rows = curve.sweep.pooled
        rows = rows[(rows["layer"] == layer) & (rows["level"] == curve.level)]
        rows = rows[rows["item"].isin(list(prompts)) & rows["protocol"].isin(protocols)]
        words: Words = {}
        for number, (item, own) in enumerate(rows.groupby("item")):
            yield number / len(prompts)
            runs = [StoredRun(*row) for row in own[list(StoredRun._fields)].itertuples(index=False)]
            found = finished_words(model, curve.sweep.manifest.settings, prompts[item], runs)
            words |= {(item, run.protocol): word for run, word in found.items()}
        return words

    key = "whole words", curve.sweep.cache_key, curve.level, layer, tuple(protocols), tuple(prompts)
    return in_turn(key, Stepwise(steps), "Finishing the words…", "whole-words") or {}
