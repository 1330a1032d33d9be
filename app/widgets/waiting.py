"""Show what a page is waiting for: a background job, a download, or its turn at a model."""

import time
from collections.abc import Hashable
from concurrent.futures import wait
from typing import Any

import streamlit as st

from cap_core.base.settings import PROGRAM
from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import SPACY_MODEL, Resource

from ..runtime.access import is_owner
from ..runtime.background import DOWNLOADS, Job, T
from ..runtime.model_queue import QUEUE, QueueFullError, Work
from .markup import Html, notice, tag

_POLL_SECONDS = 0.5
_LISTEN_SECONDS = 0.2
_SILENT_SECONDS = 1.0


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


def in_turn(
    key: Hashable, work: Work[T], doing: str, name: str = "queue", at_once: bool = False
) -> T | None:
    """What ``work`` gives when its turn comes. None, with a message, if the queue is full.

    ``name`` tells apart several on one page. A short wait is silent, unless ``at_once``.
    """
    slot, shown = st.empty(), None
    due = time.monotonic() + (0 if at_once else _SILENT_SECONDS)
    try:
        with QUEUE.place(key, work) as request:
            while not wait([request], _LISTEN_SECONDS).done:
                # A look at the state lets Streamlit end this run, if something else was asked.
                st.session_state.get(name)
                if time.monotonic() < due:  # every message makes the browser lay out the page
                    continue
                ahead, done = QUEUE.ahead_of(request), round(100 * request.share_done)
                text = "Waiting for a turn…" if ahead else doing
                if (bar := progress_bar(text, done, 100 if done else None)) != shown:
                    slot.html(shown := bar)
                    due = time.monotonic() + 2 * _SILENT_SECONDS
    except QueueFullError as error:
        with slot.container():
            notice(str(error), "error")
            st.button("Try again", key=f"retry-{name}")
        return None
    if shown:
        slot.empty()
    return request.result()


@st.fragment(run_every=_POLL_SECONDS)
def _progress(job: Job[Any]) -> None:
    if not job.running:
        st.rerun()
    what, done, total = job.status
    size = f" {done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if total else ""
    st.html(progress_bar(f"{what}…{size}", done, total))
