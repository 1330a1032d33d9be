"""Show what a page is waiting for: a background job, a download, or its turn at a model."""

from collections.abc import Callable, Hashable
from concurrent.futures import wait
from typing import Any

import streamlit as st

from cap_core.base.settings import PROGRAM
from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import SPACY_MODEL, Resource

from ..runtime.access import is_owner
from ..runtime.background import DOWNLOADS, Job, T
from ..runtime.model_queue import QUEUE, QueueFullError
from .markup import Html, notice, tag

_POLL_SECONDS = 0.5


def progress_bar(text: str, done: int = 0, total: int | None = None) -> Html:
    amount = {"value": str(done), "max": str(total)} if total else {}
    bar = tag("progress", aria_label="Progress", **amount)
    return tag("div", bar, text, cls="waiting", role="status")


def watch(job: Job[Any], key: str) -> None:
    """Start the job if need be, and rerun the page when it ends."""
    if job.result is not None:
        return
    if job.error is None:
        job.start()
        _progress(job)
    elif is_owner():
        notice(job.error, "error")
        st.button("Try again", key=f"retry-{key}", on_click=job.start)
    else:  # the error may name the server's paths
        notice(f"{job.status[0]} failed. Ask the person who runs this app.", "error")


def watch_parser(job: Job[Any]) -> None:
    """Only the owner's visit may download it."""
    if job.result is not None or is_owner() or locate(SPACY_MODEL):
        watch(job, "parser")
    else:
        notice(f"Phrases need the parser. The app’s owner can fetch it with “{PROGRAM} data”.")


def offer_download(resource: Resource, needed_for: str, button: str) -> None:
    missing = f"{needed_for} come from {resource.title}, which is not on this computer yet."
    if not is_owner():
        notice(f"{missing} The app’s owner can fetch it with “{PROGRAM} data”.")
        return
    notice(missing)
    job = DOWNLOADS[resource]
    if job.running or job.error or st.button(button):
        watch(job, resource.folder)


def in_turn(key: Hashable, work: Callable[[], T], doing: str) -> T | None:
    """What ``work`` gives when its turn comes. None, with a message, if the queue is full."""
    slot = st.empty()
    try:
        with QUEUE.place(key, work) as answer:
            while not wait([answer], _POLL_SECONDS).done:
                ahead = QUEUE.ahead_of(answer)
                # Drawing also lets Streamlit end this run, if the person has asked something else.
                slot.html(progress_bar(f"In the queue, behind {ahead:,}…" if ahead else doing))
    except QueueFullError as error:
        with slot.container():
            notice(str(error), "error")
            st.button("Try again", key="retry-queue")
        return None
    slot.empty()
    return answer.result()


@st.fragment(run_every=_POLL_SECONDS)
def _progress(job: Job[Any]) -> None:
    if not job.running:
        st.rerun()
    what, done, total = job.status
    size = f" {done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if total else ""
    st.html(progress_bar(f"{what}…{size}", done, total))
