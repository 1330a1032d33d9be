"""One row for each answered question, in place of four fixed columns; and items' sentences."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

_MOVED = {
    "rating": ("", "rating IS NOT NULL OR no_sense"),
    "left_rating": ("left", "left_rating IS NOT NULL"),
    "right_rating": ("right", "right_rating IS NOT NULL"),
}


def upgrade() -> None:
    op.add_column("phrases", sa.Column("sentence", sa.Text))
    op.add_column("phrases", sa.Column("marks", sa.JSON))
    op.create_table(
        "responses",
        sa.Column("answer_id", sa.Integer),
        sa.Column("question", sa.Text),
        sa.Column("part", sa.Text),
        sa.Column("number", sa.Double),
        sa.Column("text", sa.Text),
        sa.PrimaryKeyConstraint("answer_id", "question", "part", name="pk_responses"),
        sa.ForeignKeyConstraint(
            ["answer_id"], ["answers.id"], name="fk_responses_answer_id", ondelete="CASCADE"
        ),
    )
    for column, (part, given) in _MOVED.items():
        op.execute(
            "INSERT INTO responses (answer_id, question, part, number) "
            f"SELECT id, 'rating', '{part}', {column} FROM answers WHERE {given}"
        )
    # In place: to rebuild the table would delete the new rows, and let SQLite use old ids again.
    for column in (*_MOVED, "no_sense"):
        op.execute(f"ALTER TABLE answers DROP COLUMN {column}")
