"""Forms that create a study, change one, or import ratings."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import SPACY_MODEL
from cap_core.corpora.tables import TableFile
from cap_core.errors import CapError
from cap_core.settings import PROGRAM
from cap_core.study.dataset import Dataset, Scale
from cap_core.study.design import Design
from cap_core.study.importing import import_ratings
from cap_core.study.phrase_sets import read_phrases, with_splits
from cap_core.study.published import with_published
from cap_core.study.rating_files import read_ratings
from cap_core.study.storage.database import open_database
from cap_core.study.studies import Study, change_study, create_study
from cap_core.text.tree import Parser

from .. import loaders, rated
from ..access import is_owner
from .choice import one_of
from .markup import notice

_OWN = "My own file"
_TYPES = ["csv", "tsv", "txt", "xlsx", "jsonl"]


def attempt(action: Callable[[], str]) -> None:
    """Run it and show its message on the refreshed page, or show its error and keep the form."""
    try:
        st.session_state["done"] = action()
    except CapError as error:
        notice(str(error), "error")
    else:
        st.rerun()


def create_form() -> None:
    sets = rated.public_sets()
    name = st.text_input("Name", placeholder="Only you see it", key="new-name")
    source = one_of("Phrases", {name: name for name in (*reversed(sets), _OWN)}, "phrases")
    file = None
    if source == _OWN:
        file = st.file_uploader("A table with the column phrase", _TYPES, key="phrases-file")
        st.caption("Optional columns: left and right (else from the parser), idiom, frequency.")

    def create() -> str:
        dataset = sets.get(source) or with_published(Dataset(name, read_phrases(_table(file))))
        with st.spinner("Splitting the phrases…"):
            phrases = with_splits(dataset.phrases, _parser)
        study = create_study(open_database(), name, phrases, **design)
        st.session_state["show_study"] = study.name
        return f"Created “{study.name}”. Open it when you are ready for raters."

    with st.form("create", border=False):
        design = _design_fields(Design(completion_code="-"), "")
        if st.form_submit_button("Create the study", type="primary"):
            attempt(create)


def edit_form(study: Study) -> None:
    def save() -> str:
        change_study(open_database(), study, **design)
        return "Saved. Raters who have started keep their phrases."

    with st.form(f"edit-{study.id}", border=False):
        design = _design_fields(study.design, study.design.completion_code)
        if st.form_submit_button("Save", type="primary"):
            attempt(save)


def import_form() -> None:
    def load() -> str:
        read = read_ratings(_table(file), Scale.parse(scale))
        study, added = import_ratings(open_database(), read, name)
        st.session_state["show_study"] = study.name
        return read.summary(study.name, added)

    st.write(
        "A long table has the columns **rater**, **phrase** and **rating**. A wide one has "
        "**phrase** and a column for each rater, or **rater** and a column for each phrase."
    )
    with st.form("import", border=False):
        file = st.file_uploader("Ratings", _TYPES)
        left, right = st.columns(2)
        name = left.text_input("Into the study", "imported")
        scale = right.text_input("Scale, lowest to highest", "1-3")
        if st.form_submit_button("Import", type="primary"):
            attempt(load)


def _design_fields(design: Design, code: str) -> dict[str, Any]:
    numbers = {
        "quota": "Ratings per phrase",
        "items": "Phrases per rater",
        "checks": "Attention checks",
        "hold_minutes": "Minutes to wait for a silent rater",
    }
    values: dict[str, Any] = {
        name: column.number_input(label, 0, value=getattr(design, name))
        for column, (name, label) in zip(st.columns(4), numbers.items(), strict=True)
    }
    label = "Give every rater a full list, even if some phrases then pass their quota"
    values["full_lists"] = st.checkbox(label, design.full_lists)
    left, right = st.columns([1, 3])
    values["completion_code"] = left.text_input("Completion code", code, placeholder="Random")
    values["completion_url"] = right.text_input(
        "Completion link", design.completion_url, placeholder="Optional: copy it from Prolific"
    ).strip()
    left, right = st.columns(2)
    values["consent"] = left.text_area("Consent", design.consent, 280)
    values["instructions"] = right.text_area("Instructions", design.instructions, 280)
    return values


def _table(file: UploadedFile | None) -> TableFile:
    if file is None:
        raise CapError("No file is chosen. Upload one.")
    return TableFile(file.name, file.getvalue())


def _parser() -> Parser:
    if not is_owner() and not locate(SPACY_MODEL):
        raise CapError(f"Splitting phrases needs the parser. Run “{PROGRAM} data” on the server.")
    return loaders.PARSER.wait()
