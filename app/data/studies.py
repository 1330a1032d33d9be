"""The ratings that were collected here. They change as people answer, so none is cached."""

from cap_core.ratings.dataset import Dataset
from cap_core.ratings.phrase_sets import with_published
from cap_core.study import tryouts
from cap_core.study.records import Records, read_records
from cap_core.study.storage.database import open_database
from cap_core.study.studies import Study, get_study, list_studies

TRIED = "try-it"
_STUDY, _STUDY_LABEL = "study/", "Study: "


def studies() -> dict[str, Study]:
    """Every study, by its name, which is unique and never changes."""
    return {study.name: study for study in list_studies(open_database())}


def records(name: str) -> Records:
    return read_records(open_database(), get_study(open_database(), name))


def set_id(study: str) -> str:
    return _STUDY + study


def collected_sets() -> dict[str, str]:
    """The label of each set of ratings that was collected here, by its id."""
    return {set_id(name): _STUDY_LABEL + name for name in studies()} | {TRIED: tryouts.NAME}


def is_collected(linked: str) -> bool:
    """Whether a link names such a set, by id or by label. It need not exist."""
    return linked.startswith((_STUDY, _STUDY_LABEL, TRIED, tryouts.NAME))


def collected(chosen: str) -> Dataset:
    if chosen == TRIED:
        return with_published(tryouts.tryout_dataset(open_database()))
    return with_published(records(chosen.removeprefix(_STUDY)).by_phrase())
