"""Load the language model that a visitor chose. Pages that only browse must not import this."""

import streamlit as st

from ..runtime import loaders
from ..runtime.access import listed_models
from .markup import notice
from .waiting import watch


def watch_model(name: str, key: str) -> None:
    """Load a language model that the page found missing, and rerun the page when it is there."""
    from cap_core.models.files import locate_model

    job = loaders.language_model(name)
    if job.result is not None:  # it arrived while the page was being drawn
        st.rerun()
    # A link can name any model, so downloading an unlisted one takes a click.
    if not (job.running or job.finished or name in listed_models() or locate_model(name)):
        notice(f"The model {name} is not on this computer yet.")
        if not st.button("Download it", key=f"download-{key}"):
            return
    watch(job, key)
