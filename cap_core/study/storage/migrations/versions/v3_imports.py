"""Which file each imported rating came from, and a design's unsaved draft."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("studies", sa.Column("draft", sa.JSON))
    op.add_column(
        "studies", sa.Column("knows_wording", sa.Boolean, nullable=False, server_default=sa.true())
    )
    op.execute("UPDATE studies SET knows_wording = (status <> 'imported')")
    op.create_table(
        "imports",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("study_id", sa.Integer, nullable=False),
        sa.Column("file", sa.Text, nullable=False),
        sa.Column("imported_at", sa.DateTime, nullable=False),
        sa.Column("changes", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_imports"),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_imports_study_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "imported_answers",
        sa.Column("import_id", sa.Integer),
        sa.Column("answer_id", sa.Integer),
        sa.PrimaryKeyConstraint("import_id", "answer_id", name="pk_imported_answers"),
        sa.ForeignKeyConstraint(
            ["import_id"], ["imports.id"], name="fk_imported_answers_import_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["answer_id"], ["answers.id"], name="fk_imported_answers_answer_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_imported_answers_answer_id", "imported_answers", ["answer_id"])
    # The older formats did not record files, so all of a study's ratings count as one import.
    op.execute(
        "INSERT INTO imports (study_id, file, imported_at, changes) "
        "SELECT id, 'earlier imports', created_at, '{}' FROM studies WHERE status = 'imported'"
    )
    op.execute(
        "INSERT INTO imported_answers (import_id, answer_id) "
        "SELECT imports.id, answers.id FROM answers "
        "JOIN raters ON raters.id = answers.rater_id "
        "JOIN imports ON imports.study_id = raters.study_id"
    )
