"""Create, find and change studies."""

import re
import secrets
import shlex
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

import pandas as pd
import sqlalchemy as sa
from pydantic import HttpUrl, ValidationError

from cap_core.base.errors import CapError
from cap_core.base.notices import warn
from cap_core.ratings.dataset import Scale
from cap_core.ratings.long_tables import DESIGN_COLUMN
from cap_core.study.design import Design
from cap_core.study.design_warnings import warn_of_misfits
from cap_core.study.item_sets import marked_items
from cap_core.study.questions import Question
from cap_core.study.storage import schema
from cap_core.study.storage.database import Database
from cap_core.tables import cells

DRAFT, OPEN, CLOSED, IMPORTED = "draft", "open", "closed", "imported"
_PROLIFIC = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
_STUDIES = sa.select(
    *(column for column in schema.studies.c if column.name not in ("design", "draft")),
    sa.cast(schema.studies.c.design, sa.Text).label("written"),
).order_by(schema.studies.c.id)


@dataclass(frozen=True)
class Study:
    id: int
    name: str
    key: str
    """In the raters' link. It cannot be guessed, and it does not give away the study's name."""
    status: str
    scale: Scale
    design: Design
    knows_wording: bool = True
    """False for ratings from a file that did not say what the raters were asked."""

    @property
    def questions(self) -> list[Question]:
        """Those of the design or, if their wording is not known, stand-ins on the study's scale."""
        if self.knows_wording:
            return self.design.questions
        unknown = {"text": "Imported", "labels": {}, **self.scale._asdict()}
        return [question.model_copy(update=unknown) for question in self.design.questions]

    @property
    def flag(self) -> str:
        """The flag by which a command names this study."""
        return f"--study {shlex.quote(self.name)}"

    def held_since(self) -> datetime:
        """Raters last seen before this have abandoned their unanswered phrases."""
        return schema.now() - timedelta(minutes=self.design.hold_minutes)

    def file_name(self, content: str) -> str:
        """A name for a download, without an extension or anything that a file system refuses."""
        name = re.sub(r"[^\w-]+", "-", self.name).strip("-")[:60]
        unique = name if name == self.name else f"{name}-{self.id}".lstrip("-")
        return f"{unique}-{content}"

    def link(self, address: str, prolific: bool = True, **own: str) -> str:
        """The study's address for everyone or, given one rater's ``own`` parameters, for them."""
        query = urlencode({"study": self.key, **own})
        return f"{_checked_address(address)}/?{query}" + (f"&{_PROLIFIC}" if prolific else "")


def _checked_address(text: str) -> str:
    text = text.strip()
    try:
        url = HttpUrl(text if re.match(r"(?i)https?:|\w+://", text) else f"https://{text}")
    except ValidationError:
        url = None
    if url is None or re.search(r"[\s?#]", text):
        raise CapError(
            f"Cannot make a link from the address {text!r}. Write where raters reach the app, such "
            "as https://rate.example.org, with no space, ? or #."
        )
    if re.fullmatch(r"localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\]", url.host or ""):
        warn("This address works on your computer only. Give the public one before you send it.")
    return str(url).rstrip("/")


def select_studies(connection: sa.Connection, *conditions: Any) -> list[Study]:
    return [
        Study(
            id=row.id,
            name=row.name,
            key=row.key,
            status=row.status,
            scale=Scale(row.scale_low, row.scale_high),
            design=_design(row.written),
            knows_wording=row.knows_wording,
        )
        for row in connection.execute(_STUDIES.where(*conditions))
    ]


@lru_cache(maxsize=64)
def _design(written: str) -> Design:
    """Read a stored design. It is cached, as checking one takes longer than storing an answer."""
    return Design.model_validate_json(written)


def list_studies(database: Database) -> list[Study]:
    with database.read() as connection:
        return select_studies(connection)


def get_study(database: Database, name: str | None) -> Study:
    """The study with this name, which may be left out while there is only one."""
    studies = list_studies(database)
    chosen = [study for study in studies if name is None or study.name == name.strip()]
    if len(chosen) == 1:
        return chosen[0]
    if not studies:
        raise CapError("There is no study yet. Create one, or import ratings.")
    problem = "There are several studies" if name is None else f"There is no study {name!r}"
    names = ", ".join(repr(study.name) for study in studies)
    raise CapError(f"{problem}. The studies are {names}. Choose one with --study.")


def insert_study(
    connection: sa.Connection, name: str, status: str, scale: Scale, **design: Any
) -> Study:
    name = checked_label(name, "study's name")
    if select_studies(connection, schema.studies.c.name == name):
        raise CapError(f"There is already a study {name!r}. Choose another name.")
    design["completion_code"] = design.get("completion_code") or secrets.token_hex(4).upper()
    checked = Design.checked(**design)
    _check_new(checked)
    connection.execute(
        schema.studies.insert().values(
            name=name,
            key=secrets.token_hex(8),
            status=status,
            scale_low=scale.low,
            scale_high=scale.high,
            design=checked.model_dump(mode="json"),
            created_at=schema.now(),
            knows_wording=status != IMPORTED or "questions" in design,
        )
    )
    return select_studies(connection, schema.studies.c.name == name)[0]


def _check_new(design: Design) -> None:
    """Refuse a new design that would not work.

    Checked here, and not by the design itself, because a stored design must always open.
    """
    design.check_sentences()
    if any(question.id == DESIGN_COLUMN for question in design.questions):
        raise CapError(f"A question's column cannot be called {DESIGN_COLUMN!r}. Choose another.")


def create_study(database: Database, name: str, phrases: pd.DataFrame, **design: Any) -> Study:
    """Store a new study, not yet open. An item that the set has twice is rated once."""
    checked = Design.of_draft(design)
    items = marked_items(phrases, checked.language)
    with database.write() as connection:
        study = insert_study(connection, name, DRAFT, _scale(checked), **design)
        connection.execute(schema.phrases.insert().values(study_id=study.id), items)
    warn_of_misfits(checked, items)
    return study


def _scale(design: Design) -> Scale:
    return Scale(design.main.low, design.main.high) if design.main else Scale()


def has_answers(connection: sa.Connection, study: Study) -> bool:
    given = sa.select(schema.answers.c.id).join(schema.raters).limit(1)
    own = schema.raters.c.study_id == study.id, schema.answers.c.answered_at.is_not(None)
    return connection.scalar(given.where(*own)) is not None


def check_collecting(study: Study) -> None:
    if study.status == IMPORTED:
        raise CapError(
            f"{study.name!r} holds imported ratings, and takes no raters. Create a study."
        )


def stored_draft(connection: sa.Connection, study: Study) -> dict[str, Any]:
    """The design's fields that have unsaved edits. See ``drafts.py``."""
    draft = sa.select(schema.studies.c.draft).where(schema.studies.c.id == study.id)
    return connection.scalar(draft) or {}


def change_study(
    database: Database, study: Study, status: str | None = None, **design: Any
) -> None:
    """Change a study's design or status.

    Raters who have started keep their phrases, and may finish even if the study is closed.
    A field that is given here replaces any unsaved edit of it. While other edits are unsaved, the
    study is not opened, as its raters would not get what its owner last saw.
    """
    check_collecting(study)
    mine = schema.studies.c.id == study.id
    with database.write() as connection:
        [stored] = select_studies(connection, mine)
        draft = stored_draft(connection, study)
        draft = {name: typed for name, typed in draft.items() if name not in design}
        if draft and status == OPEN:
            raise CapError(
                f"{study.name!r} was not opened, as its design has unsaved edits from the page "
                f"Studies, to: {', '.join(draft)}. Save or discard them there. Or add --edits save "
                "or --edits discard."
            )
        changed = Design.checked(**stored.design.model_dump() | design)
        asked_anew = any(getattr(changed, n) != getattr(stored.design, n) for n in Design.FROZEN)
        if asked_anew and has_answers(connection, study):
            raise CapError(
                f"Someone has answered {study.name!r}, so its design is frozen, but for the "
                "consent and instructions. Create a new study, or erase those raters if they were "
                "only a trial."
            )
        if asked_anew:
            _check_new(changed)
            _hand_out_again(connection, study, changed)
        if changed.hold_minutes > stored.design.hold_minutes:  # a lapsed hold must stay lapsed
            release_holds(connection, study, schema.raters.c.last_seen < stored.held_since())
        scale = _scale(changed)
        connection.execute(
            schema.studies.update()
            .where(mine)
            .values(
                status=status or stored.status,
                design=changed.model_dump(mode="json"),
                draft=draft or None,
                scale_low=scale.low,
                scale_high=scale.high,
            )
        )
        if asked_anew or status == OPEN:
            items = schema.phrases.select().where(schema.phrases.c.study_id == study.id)
            warn_of_misfits(changed, connection.execute(items).mappings().all())
        if changed.instructions != stored.design.instructions and has_answers(connection, study):
            warn("Earlier raters read other instructions. Say so wherever you report the study.")


def _hand_out_again(connection: sa.Connection, study: Study, design: Design) -> None:
    """Store the raters' unanswered items afresh.

    Under new ids, so that an answer to a question that is still on a screen is refused.
    """
    answers, raters = schema.answers, schema.raters
    theirs = answers.c.rater_id.in_(sa.select(raters.c.id).where(raters.c.study_id == study.id))
    held = sa.select(*answers.c["rater_id", "position", "phrase_id", "expected"]).where(theirs)
    n_checks = len(design.attention())  # there may be fewer now, and none is to come twice
    rows = [
        row._asdict()
        for row in connection.execute(held)
        if row.phrase_id or row.expected <= n_checks
    ]
    connection.execute(answers.delete().where(theirs))
    if rows:
        connection.execute(answers.insert(), rows)


def release_holds(connection: sa.Connection, study: Study, whose: Any) -> None:
    """Free these raters' unanswered phrases. One who comes back is given others."""
    raters = schema.raters.update().where(schema.raters.c.study_id == study.id, whose)
    connection.execute(raters.values(last_seen=None))


def delete_study(database: Database, study: Study, only_a_draft: bool = False) -> None:
    """Delete a study with all its raters and answers, for good."""
    raters = sa.select(schema.raters.c.id).where(schema.raters.c.study_id == study.id)
    with database.write() as connection:
        opened = schema.studies.c.id == study.id, schema.studies.c.status != DRAFT
        if only_a_draft and select_studies(connection, *opened):
            raise CapError(f"{study.name!r} has been opened to raters, so it was not deleted.")
        connection.execute(schema.answers.delete().where(schema.answers.c.rater_id.in_(raters)))
        for table in (schema.raters, schema.phrases, schema.imports):
            connection.execute(table.delete().where(table.c.study_id == study.id))
        connection.execute(schema.studies.delete().where(schema.studies.c.id == study.id))
    database.purge()


def find_rater(connection: sa.Connection, study: Study, name: str) -> Any:
    """The row of the rater with this ID, or else of one whose ID is nearly it, or None."""
    raters = schema.raters.select().where(schema.raters.c.study_id == study.id)
    exact = connection.execute(raters.where(schema.raters.c.name == name)).first()
    others = [] if exact else connection.execute(raters).all()
    return next((row for row in others if cells.folded(row.name) == cells.folded(name)), exact)


def code_of(rater: Any) -> str:
    """What a rater's link holds beside an ID that they typed. Empty for any other rater."""
    session = rater.prolific_session or ""
    return session.removeprefix(schema.TYPED) if session.startswith(schema.TYPED) else ""


def checked_label(text: str, what: str) -> str:
    try:
        return cells.label(text, what)
    except CapError as error:
        raise CapError(f"T{str(error)[1:]}") from None
