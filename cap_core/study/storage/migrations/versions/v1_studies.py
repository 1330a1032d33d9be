"""Studies, their phrases, raters and answers, and the ratings of Try it."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "studies",
        sa.Column("id", sa.Integer),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("scale_low", sa.Double, nullable=False),
        sa.Column("scale_high", sa.Double, nullable=False),
        sa.Column("design", sa.JSON, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_studies"),
        sa.UniqueConstraint("name", name="uq_studies_name"),
        sa.UniqueConstraint("key", name="uq_studies_key"),
    )
    op.create_table(
        "phrases",
        sa.Column("id", sa.Integer),
        sa.Column("study_id", sa.Integer, nullable=False),
        sa.Column("phrase", sa.Text, nullable=False),
        sa.Column("occurrence", sa.Integer, nullable=False),
        sa.Column("left", sa.Text),
        sa.Column("right", sa.Text),
        sa.Column("idiom", sa.Text),
        sa.Column("frequency", sa.Double),
        sa.PrimaryKeyConstraint("id", name="pk_phrases"),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_phrases_study_id"),
        sa.UniqueConstraint(
            "study_id", "phrase", "occurrence", name="uq_phrases_study_id_phrase_occurrence"
        ),
    )
    op.create_table(
        "raters",
        sa.Column("id", sa.Integer),
        sa.Column("study_id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("prolific_study", sa.Text),
        sa.Column("prolific_session", sa.Text),
        sa.Column("consent", sa.Text),
        sa.Column("consented_at", sa.DateTime),
        sa.Column("practised", sa.Integer, nullable=False),
        sa.Column("last_seen", sa.DateTime),
        sa.Column("excluded", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_raters"),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_raters_study_id"),
        sa.UniqueConstraint("study_id", "name", name="uq_raters_study_id_name"),
    )
    op.create_table(
        "answers",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("rater_id", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("phrase_id", sa.Integer),
        sa.Column("expected", sa.Integer),
        sa.Column("rating", sa.Double),
        sa.Column("no_sense", sa.Boolean, nullable=False),
        sa.Column("left_rating", sa.Double),
        sa.Column("right_rating", sa.Double),
        sa.Column("seconds", sa.Double),
        sa.Column("answered_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_answers"),
        sa.ForeignKeyConstraint(["rater_id"], ["raters.id"], name="fk_answers_rater_id"),
        sa.ForeignKeyConstraint(["phrase_id"], ["phrases.id"], name="fk_answers_phrase_id"),
        sa.UniqueConstraint("rater_id", "position", name="uq_answers_rater_id_position"),
        sa.UniqueConstraint("rater_id", "phrase_id", name="uq_answers_rater_id_phrase_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_answers_phrase_id", "answers", ["phrase_id"])
    op.create_table(
        "tryouts",
        sa.Column("visitor", sa.Text),
        sa.Column("phrase", sa.Text),
        sa.Column("rating", sa.Double),
        sa.Column("answered_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("visitor", "phrase", name="pk_tryouts"),
    )
