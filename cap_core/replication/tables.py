"""The checked claims, laid out as tables."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cap_core.replication.claims import Claim, Figure, Replication
from cap_core.results.catalog import SHIPPED

SHIPPED_REPLICATION = SHIPPED / "replication.json"


def read_replication(file: Path = SHIPPED_REPLICATION) -> Replication:
    return Replication.model_validate_json(file.read_bytes())


def claims_table(claims: Sequence[Claim]) -> pd.DataFrame:
    """For reading: each claim is named once, above its measures."""
    rows = [
        [
            c.text,
            c.ours.what,
            c.paper,
            *_cells(c.ours),
            ": ".join(filter(None, (c.verdict, c.note))),
        ]
        for c in claims
    ]
    table = pd.DataFrame(rows, columns=["Claim", "Measure", "Paper", "Ours (95%)", "n", "Verdict"])
    return table.assign(Claim=table["Claim"].mask(table["Claim"].duplicated(), ""))


def figures_table(figures: Sequence[Figure]) -> pd.DataFrame:
    rows = [[figure.what, *_cells(figure)] for figure in figures]
    return pd.DataFrame(rows, columns=["Measure", "Ours (95%)", "n"])


def numbers_table(replication: Replication) -> pd.DataFrame:
    """For programs: unrounded, a row for each figure."""
    rows = [
        {"part": part, "claim": c.text, **c.ours.model_dump()}
        | c.model_dump(exclude={"text", "ours"})
        for part in ("pooling", "composition")
        for c in getattr(replication, part)
    ]
    rows += [{"part": "copying", **figure.model_dump()} for figure in replication.copying]
    names = {"what": "measure", "low": "ci_low", "high": "ci_high"}
    return pd.DataFrame(rows).rename(columns=names)


def reading_tables(replication: Replication) -> dict[str, pd.DataFrame]:
    return {
        "Constituent-Aware Pooling": claims_table(replication.pooling),
        "How much of the 99% drop is copying": figures_table(replication.copying),
        "Local composition": claims_table(replication.composition),
    }


def to_markdown(replication: Replication) -> str:
    sections = []
    for title, table in reading_tables(replication).items():
        rows = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
        sections.append(f"## {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows))
    return "\n".join(sections)


def _cells(figure: Figure) -> tuple[str, str]:
    return ("–", "–") if figure.value is None else (str(figure), f"{figure.n:,}")
