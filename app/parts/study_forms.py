"""Forms that create a study, change one, or import ratings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.settings import PROGRAM
from cap_core.base.tables.reading import TableFile
from cap_core.base.tables.roles import UnclearColumns
from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import SPACY_MODEL
from cap_core.ratings.dataset import PHRASE_COLUMNS, Dataset, Scale
from cap_core.ratings.files import read_ratings
from cap_core.ratings.layouts import LONG, ROLES, grid_columns, ratings_table
from cap_core.ratings.phrase_sets import read_phrases, with_published, with_splits
from cap_core.study.design import Design
from cap_core.study.importing import import_ratings
from cap_core.study.storage.database import open_database
from cap_core.study.studies import Study, change_study, create_study
from cap_core.text.tree import Parser

from ..runtime import loaders
from ..runtime.access import is_owner
from .admin import attempt
from .choice import one_of
from .markup import notice
from .sources import public_sets
from .table_preview import choose_columns

_TYPES = ["csv", "tsv", "txt", "xlsx", "jsonl", "json"]
_MEANS = "These ratings are means, or one person’s: import them as a single rater"


def create_form() -> None:
    sets = public_sets()
    draft = f"new-{st.session_state.setdefault('n_created', 0)}"
    name = st.text_input("Name", placeholder="Only you see it", key=draft, persist_state="session")
    sources = {key: sets[key].name for key in reversed(sets)} | {"own": "My own file"}
    source = one_of("Phrases", sources, "phrases")
    file = None
    if source == "own":
        upload = st.file_uploader("A table with a column of phrases", _TYPES, key="phrases-file")
        if upload:
            needed, *optional = PHRASE_COLUMNS
            file = choose_columns(TableFile(upload.name, upload.getvalue()), [needed], optional)

    def create() -> str:
        dataset = sets.get(source) or with_published(Dataset(name, read_phrases(_chosen(file))))
        with st.spinner("Splitting the phrases…"):
            phrases = with_splits(dataset.phrases, _parser)
        study = create_study(open_database(), name, phrases, **design)
        st.session_state["show_study"] = study.name
        st.session_state["n_created"] += 1
        return f"Created “{study.name}”. Open it when you are ready for raters."

    design = _design_fields(Design(), draft)
    if st.button("Create the study", type="primary"):
        attempt(create)


def edit_form(study: Study) -> None:
    def save() -> str:
        change_study(open_database(), study, **design)
        return f"Saved “{study.name}”. Raters who have started keep their phrases."

    draft = f"edit-{hash((study.key, study.design))}"  # a saved change starts a new one
    design = _design_fields(study.design, draft)
    row = st.container(horizontal=True, vertical_alignment="center")
    if row.button("Save", type="primary"):
        attempt(save)
    if design != study.design.model_dump(include=set(design)):
        row.caption("These changes are not saved yet.")


def import_form() -> None:
    def load() -> str:
        read = read_ratings(_chosen(file), Scale.parse(scale))
        study, added = import_ratings(open_database(), read, name)
        st.session_state["show_study"] = study.name
        return read.summary(study.name, added)

    st.write(
        "A long table has a row for each rating: choose its **rater**, **phrase** and **rating**. "
        "For a grid, choose only the column that runs down its side."
    )
    upload = st.file_uploader("Ratings", _TYPES)
    with st.container():
        file = _with_layout(TableFile(upload.name, upload.getvalue())) if upload else None
    left, right = st.columns(2)
    name = left.text_input("Into the study", "imported")
    scale = right.text_input("Scale, lowest to highest", "1-3")
    if st.button("Import", type="primary", disabled=bool(upload and not file)):
        attempt(load)


def _with_layout(upload: TableFile) -> TableFile | None:
    """Ask for the roles, and say how the table will be read before anything is stored."""
    optional = [role for role in ROLES if role not in LONG]
    try:
        if file := choose_columns(upload, LONG, optional, ratings_table(upload)):
            table = ratings_table(file)
            roles = {*table.columns, *dict(table.chosen)}
            if "rating" in table.columns and "rater" not in roles and st.checkbox(_MEANS):
                file = replace(file, columns=f"rater=,{file.columns or ''}")
            grid_columns(ratings_table(file))
        return file
    except UnclearColumns as error:
        notice(f"{error.problem} Choose the columns above.", "warning")
    except CapError as error:
        notice(str(error), "error")
    return None


def _design_fields(design: Design, draft: str) -> dict[str, Any]:
    """A field for each option that has a label, in a row for each kind.

    Not in an ``st.form``, which would forget a half-written consent on a look at another tab.
    """
    rows: dict[object, list[str]] = {int: [], bool: [], str: [], "long": []}
    for name, option in Design.options().items():
        if option.label:
            rows["long" if name in Design.LONG_TEXTS else type(Design.default(name))].append(name)
    values: dict[str, Any] = {}
    for kind, names in rows.items():
        for column, name in zip(st.columns(len(names)), names, strict=True):
            option, stored = Design.options()[name], getattr(design, name)
            widgets: dict[object, Callable[..., Any]] = {
                int: partial(column.number_input, min_value=0),
                bool: column.checkbox,
                str: partial(column.text_input, placeholder=option.placeholder),
                "long": partial(column.text_area, height=280),
            }
            kept = {"key": f"{draft}-{name}", "persist_state": "session"}
            values[name] = widgets[kind](option.label, value=stored, **kept)
    return values | {"completion_url": values["completion_url"].strip()}


def _chosen(file: TableFile | None) -> TableFile:
    if file is None:
        raise CapError("No table is ready. Upload one, and choose its columns.")
    return file


def _parser() -> Parser:
    if not is_owner() and not locate(SPACY_MODEL):
        raise CapError(f"Splitting phrases needs the parser. Run “{PROGRAM} data” on the server.")
    return loaders.PARSER.wait()
