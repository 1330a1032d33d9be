"""The form that imports ratings, and the list from which an import can be undone."""

import hashlib
from dataclasses import dataclass
from functools import partial

import streamlit as st
from streamlit.typing import UploadedFile

from cap_core.base.errors import CapError
from cap_core.base.notices import Notice, listening, tell
from cap_core.ratings.dataset import Scale
from cap_core.ratings.files import RatingsFile
from cap_core.ratings.layouts import open_ratings, scale_of
from cap_core.study.import_log import PastImport, list_imports, undo_import
from cap_core.study.importing import DEFAULT_NAME, import_ratings
from cap_core.study.storage.database import open_database
from cap_core.study.studies import Study
from cap_core.tables.reading import Table, TableFile

from ...widgets import messages, state, uploads
from ...widgets.admin import attempt
from ...widgets.markup import notice, show_notice, table, tag
from .forms import TABLE_TYPES
from .import_questions import ask_and_read

_UPLOAD, _OPENED = "ratings", "opened-ratings"
_SHOWN_RATINGS = 5


@dataclass(frozen=True)
class _Opened:
    """An upload, parsed once for all the reruns of the form."""

    key: str
    table: Table
    told: list[Notice]


def import_form() -> None:
    st.write(
        "Give a table with a row for each rating, a grid, or an export of Qualtrics, jsPsych or "
        "Mechanical Turk. You will see what it holds before anything is stored."
    )
    upload = uploads.one_file("Ratings", _UPLOAD, TABLE_TYPES)
    left, middle, right = st.columns(3, vertical_alignment="bottom")
    name = left.text_input("Into the study", DEFAULT_NAME, **state.kept("import-study"))
    messages.name_control("--study", "Into the study")
    scale = middle.text_input(
        "Scale, lowest to highest", placeholder="1-3", **state.kept("import-scale")
    )
    is_even = right.checkbox("Its points are evenly spaced", **state.kept("import-even"))
    with st.container():
        read = _preview(upload, scale) if upload else None

    def store(read: RatingsFile) -> str:
        study, added = import_ratings(open_database(), read, name, "interval" if is_even else None)
        state.update(job="mine", name=study.name)
        uploads.clear(_UPLOAD)
        del state.memory()[_OPENED]
        return read.summary(study.name, added)

    if st.button("Import", type="primary", disabled=read is None) and read:
        attempt(partial(store, read))
    past_imports()


def _preview(upload: UploadedFile, stated: str) -> RatingsFile | None:
    """The file's ratings, once every question about it is answered."""
    try:
        with listening() as told:
            opened = _open(upload)
            scale = scale_of(opened.table, Scale.parse(stated) if stated.strip() else None)
            read = ask_and_read(opened.table, scale, opened.key)
    except CapError as error:
        notice(str(error), "error")
        return None
    if read is None:
        return None
    st.html(tag("p", f"Ready to import {read.contents()}, on the scale {scale}. The first are:"))
    rows = [
        (rater, phrase, "" if answer.values[0] is None else f"{answer.values[0]:g}")
        for (rater, (phrase, _)), answer in list(read.answers.items())[:_SHOWN_RATINGS]
    ]
    st.html(table(["Rater", "Phrase", "Rating"], rows, "ready"))
    for each in told:
        show_notice(each)
    return read


def _open(upload: UploadedFile) -> _Opened:
    data = upload.getvalue()
    key = hashlib.sha256(ascii(upload.name).encode() + data).hexdigest()
    opened: _Opened | None = state.memory().get(_OPENED)
    if opened is None or opened.key != key:
        with listening() as told, st.spinner("Reading the file…"):
            found = open_ratings(TableFile(upload.name, data))
        opened = state.memory()[_OPENED] = _Opened(key, found, told)
    for each in opened.told:
        tell(each)
    return opened


def past_imports(study: Study | None = None) -> None:
    """The imports into this study, or into any, with a way to undo one."""
    found = {past.number: past for past in reversed(list_imports(open_database(), study))}
    if not found:
        return
    with st.popover("Undo an import"):
        number = st.selectbox(
            "Import to undo",
            found,
            format_func=lambda number: _described(found[number]),
            width=480,
            **state.kept(f"undo-{study.key if study else ''}-{max(found)}-{len(found)}"),
        )
        said = f"This removes {found[number].undoing()}. What other imports stored stays."
        st.html(tag("p", said, cls="prose"))
        if st.button("Undo this import", f"undo-import-{number}", type="primary"):
            attempt(partial(undo_import, open_database(), number))


def _described(past: PastImport) -> str:
    return f"{past.number}. {past.file}, {past.imported_at:%Y-%m-%d %H:%M} UTC"
