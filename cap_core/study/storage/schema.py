"""The tables as they are today. A change here needs a migration in ``migrations/versions``."""

from datetime import UTC, datetime

import sqlalchemy as sa

TYPED = "typed:"

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)


def now() -> datetime:
    """Times are stored in UTC, without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


studies = sa.Table(
    "studies",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("key", sa.Text, nullable=False, unique=True),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("scale_low", sa.Double, nullable=False),
    sa.Column("scale_high", sa.Double, nullable=False),
    sa.Column("design", sa.JSON, nullable=False),
    sa.Column("created_at", sa.DateTime, nullable=False),
    sa.Column("draft", sa.JSON(none_as_null=True)),  # the design's form, while it has unsaved edits
    sa.Column("knows_wording", sa.Boolean, nullable=False, server_default=sa.true()),
)

phrases = sa.Table(
    "phrases",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("study_id", sa.ForeignKey("studies.id"), nullable=False),
    sa.Column("phrase", sa.Text, nullable=False),
    sa.Column("occurrence", sa.Integer, nullable=False),
    sa.Column("left", sa.Text),
    sa.Column("right", sa.Text),
    sa.Column("idiom", sa.Text),
    sa.Column("frequency", sa.Double),
    sa.Column("sentence", sa.Text),
    sa.Column("marks", sa.JSON(none_as_null=True)),  # the phrase's characters in the sentence
    sa.UniqueConstraint("study_id", "phrase", "occurrence"),
)

raters = sa.Table(
    "raters",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("study_id", sa.ForeignKey("studies.id"), nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("prolific_study", sa.Text),
    sa.Column("prolific_session", sa.Text),  # or, after TYPED, the code of one who typed their ID
    sa.Column("consent", sa.Text),  # the text that this rater agreed to
    sa.Column("consented_at", sa.DateTime),
    sa.Column("practised", sa.Integer, nullable=False),  # -1 until the instructions are read
    sa.Column("last_seen", sa.DateTime),  # empty while their phrases are released
    sa.Column("excluded", sa.Boolean, nullable=False),
    sa.UniqueConstraint("study_id", "name"),
)

# A row is made when an item is handed out, and filled in when it is answered.
answers = sa.Table(
    "answers",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("rater_id", sa.ForeignKey("raters.id"), nullable=False),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("phrase_id", sa.ForeignKey("phrases.id"), index=True),
    sa.Column("expected", sa.Integer),  # in place of a phrase, an attention check's number
    sa.Column("seconds", sa.Double),
    sa.Column("answered_at", sa.DateTime),
    sa.UniqueConstraint("rater_id", "position"),
    sa.UniqueConstraint("rater_id", "phrase_id"),
    sqlite_autoincrement=True,  # an id that an old tab still holds must never mean another item
)

# One for each answered question. With neither a number nor a text, the rater skipped the item.
responses = sa.Table(
    "responses",
    metadata,
    sa.Column("answer_id", sa.ForeignKey("answers.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("question", sa.Text, primary_key=True),
    sa.Column("part", sa.Text, primary_key=True),  # empty, left, right, or a word's number
    sa.Column("number", sa.Double),
    sa.Column("text", sa.Text),
)

imports = sa.Table(
    "imports",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("study_id", sa.ForeignKey("studies.id"), nullable=False),
    sa.Column("file", sa.Text, nullable=False),
    sa.Column("imported_at", sa.DateTime, nullable=False),
    sa.Column("changes", sa.JSON, nullable=False),  # what else it changed, so that it can be undone
    sqlite_autoincrement=True,  # undoing an import twice must not undo the next one
)

# Two files may hold the same rating, so an answer can belong to several imports.
imported_answers = sa.Table(
    "imported_answers",
    metadata,
    sa.Column("import_id", sa.ForeignKey("imports.id", ondelete="CASCADE"), primary_key=True),
    sa.Column(
        "answer_id", sa.ForeignKey("answers.id", ondelete="CASCADE"), primary_key=True, index=True
    ),
)

tryouts = sa.Table(
    "tryouts",
    metadata,
    sa.Column("visitor", sa.Text, primary_key=True),
    sa.Column("phrase", sa.Text, primary_key=True),
    sa.Column("rating", sa.Double),  # empty for "does not make sense"
    sa.Column("answered_at", sa.DateTime, nullable=False),
)
