"""One button that gives what the command ``export`` writes, as a zip."""

import io
import threading
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.notices import listening
from cap_core.figures.export.commands import named_folder
from cap_core.figures.export.contents import ExportChoices
from cap_core.results.catalog import Entry
from cap_core.results.manifest import Manifest

from ..data.cache import cached

# An export starts a browser. So the server makes one at a time, and lets only two more wait.
_PLACES = threading.BoundedSemaphore(3)
_TURN = threading.Lock()
_NO_FIGURE = (
    "figure.svg and figure.pdf are missing. If report.html has no chart either, there was nothing "
    "to draw. Otherwise the computer that runs the app has no Chrome that works: whoever runs it "
    "can install Chrome or Chromium, or run `plotly_get_chrome`.\n"
)


def export_button(
    entry: Entry[Manifest],
    by: str | None = None,
    paired_by: str | None = None,
    level: str | None = None,
    protocol: str | None = None,
) -> None:
    """Nothing is made until it is pressed, and no corpus's text is ever included."""
    choices = by, paired_by, level, protocol
    name = Path(named_folder(entry.folder)).name
    st.download_button(
        "Export for a paper",
        lambda: _zipped(entry, *choices),
        f"{name}.zip",
        "application/zip",
        help="A figure for one column, a table, the methods with their references, and a page "
        "for co-authors. It takes a few seconds. If the server is busy, press again.",
        on_click="ignore",
        icon=":material/article:",
    )


@cached(8)
def _zipped(
    entry: Entry[Manifest],
    by: str | None,
    paired_by: str | None,
    level: str | None,
    protocol: str | None,
) -> bytes:
    from cap_core.figures.export.files import export_files  # which loads SciPy

    if not _PLACES.acquire(blocking=False):
        raise CapError("The server is busy with other exports. Try again in a minute.")
    try:
        with _TURN, listening():
            files = export_files(entry.folder.path, ExportChoices(by, paired_by, level, protocol))
    finally:
        _PLACES.release()
    if "figure.pdf" not in files:
        files["why-no-figure.txt"] = _NO_FIGURE.encode()
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()
