"""A Plotly figure as SVG and PDF. Kaleido has Chrome draw them, from local files alone."""

import asyncio
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import plotly.graph_objects as go

from cap_core.base.notices import warn

_LEFT_OUT = "figure.svg and figure.pdf were not written, as"
_FIX = (
    "Install Chrome or Chromium, or run `plotly_get_chrome`, which downloads it. If it lies in an "
    "unusual place, set BROWSER_PATH to that. Then export again."
)


def pictures(figure: go.Figure) -> dict[str, bytes]:
    """The two files by name. Without a Chrome that works there are none, and a warning says so."""
    from kaleido.errors import BrowserClosedError, BrowserFailedError, ChromeNotFoundError

    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already runs a loop
            return thread.submit(asyncio.run, _drawn(figure)).result()
    except ChromeNotFoundError:
        warn(f"{_LEFT_OUT} they are drawn by Chrome, which was not found. {_FIX}")
    except (BrowserClosedError, BrowserFailedError, TimeoutError):
        warn(f"{_LEFT_OUT} Chrome failed to draw them. {_FIX}")
    return {}


async def _drawn(figure: go.Figure) -> dict[str, bytes]:
    from kaleido import Kaleido, PageGenerator

    # Kaleido looks for the usual browsers itself, but not for Debian's headless one.
    path = os.environ.get("BROWSER_PATH") or shutil.which("chromium-headless-shell")
    size = {"width": figure.layout.width, "height": figure.layout.height}
    # MathJax would be fetched from the network, and would read a label's $…$ as a formula.
    page = PageGenerator(mathjax=False)
    page.header = page.header.replace("Kaleido-fier", "Figure")  # which becomes the PDF's title
    async with Kaleido(path=path, page_generator=page) as chrome:
        return {
            f"figure.{kind}": await chrome.calc_fig(figure, {"format": kind, **size})
            for kind in ("svg", "pdf")
        }
