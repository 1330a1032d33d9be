"""The export of one of the results that a page shows."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from cap_core.figures import labels
from cap_core.results.catalog import Entry
from cap_core.results.manifest import Manifest

from ..data.catalog import result_id
from .choice import one_listed
from .export_button import export_button
from .reruns import folded


def export_choice(entries: Sequence[Entry[Manifest]]) -> None:
    """The button at once for a single result. For several, it is folded away with a list."""
    by_id = {result_id(entry): entry for entry in entries}
    if len(by_id) == 1:
        export_button(entries[0])
    elif by_id:
        folded("Export for a paper", "export", partial(_choose, by_id))


def _choose(entries: dict[str, Entry[Manifest]]) -> None:
    names = {key: f"{e.label} · {labels.task_title(e.task)}" for key, e in entries.items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = one_listed("Result", names, "exported", None, names.__getitem__, width=480)
        export_button(entries[chosen])
