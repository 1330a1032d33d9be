"""Show a background job's progress or its failure."""

from typing import Any

import streamlit as st

from cap_core.corpora.resources import Resource
from cap_core.settings import PROGRAM

from ..access import is_owner
from ..background import DOWNLOADS, Job
from .markup import notice, tag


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


def offer_download(resource: Resource, needed_for: str, button: str) -> None:
    missing = f"{needed_for} come from {resource.title}, which is not on this computer yet."
    if not is_owner():
        notice(f"{missing} The app’s owner can fetch it with “{PROGRAM} data”.")
        return
    notice(missing)
    job = DOWNLOADS[resource]
    if job.running or job.error or st.button(button):
        watch(job, resource.folder)


@st.fragment(run_every=0.5)
def _progress(job: Job[Any]) -> None:
    if job.finished:
        st.rerun()
    what, done, total = job.status
    amount = {"value": str(done), "max": str(total)} if total else {}
    size = f" {done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if total else ""
    st.html(tag("div", tag("progress", **amount), f"{what}…{size}", cls="waiting", role="status"))
