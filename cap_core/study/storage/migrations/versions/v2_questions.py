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
    if op.get_bind().dialect.name == "sqlite":
        _drop_columns_keeping_the_counter()
    else:
        _drop_columns()


def _drop_columns() -> None:
    """SQLite cannot drop a column before version 3.35, so there Alembic rebuilds the table."""
    with op.batch_alter_table("answers", table_kwargs={"sqlite_autoincrement": True}) as table:
        for column in (*_MOVED, "no_sense"):
            table.drop_column(column)


def _drop_columns_keeping_the_counter() -> None:
    """A rebuilt table would hand out the ids of deleted rows again, which old tabs may hold."""
    op.execute("UPDATE sqlite_sequence SET name = 'old answers' WHERE name = 'answers'")
    _drop_columns()
    op.execute("DELETE FROM sqlite_sequence WHERE name = 'answers'")
    op.execute("UPDATE sqlite_sequence SET name = 'answers' WHERE name = 'old answers'")
