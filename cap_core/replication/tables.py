"""The checked claims, laid out as tables."""

from collections.abc import Sequence

import pandas as pd

from cap_core.replication.claims import Claim, Figure
from cap_core.replication.findings import Finding, checks
from cap_core.replication.record import Replication
from cap_core.results.catalog import SHIPPED

SHARED_RULES = (
    "A value that a paper prints is easy to match with few items, and “no clear effect” may mean "
    "that the sample is too small. So read the interval. None is corrected for the number of rows.",
    "Drops are means over max, mean and sum, and over the paper's four depths unless a row names "
    "one. Means of the paper's cells are ours. Probes are affine, at the last layer.",
    "Our differences are paired on the items that both sides get right. The paper's are not.",
    "Where several results fit a claim, the largest counts. “Not run” means that none gives an "
    "interval for it.",
    "The rules and the choice of rows are ours, and were made with many of the results in hand.",
)


def read_replication() -> Replication:
    """The claims as checked on the shipped results."""
    return Replication.model_validate_json((SHIPPED / "replication.json").read_bytes())


def claims_table(claims: Sequence[Claim]) -> pd.DataFrame:
    """For reading: each claim and its rule stand once, beside the first of its measures."""
    rows = []
    for claim in claims:
        rows.append([claim.text, claim.ours.what, *_outcome(claim), claim.rule])
        if other := claim.other:
            rows.append([claim.text, f"Other reading: {other.ours.what}", *_outcome(other), ""])
    columns = ["Claim", "Measure", "Paper", "Ours (95%)", "n", "Verdict", "Rule"]
    table = pd.DataFrame(rows, columns=columns)
    table.loc[table["Claim"].duplicated(), ["Claim", "Rule"]] = ""
    return table


def figures_table(figures: Sequence[Figure]) -> pd.DataFrame:
    rows = [[figure.what, *_cells(figure)] for figure in figures]
    return pd.DataFrame(rows, columns=["Measure", "Ours (95%)", "n"])


def statements_table(findings: Sequence[Finding]) -> pd.DataFrame:
    """For reading: our own tests, with each statement named once."""
    rows = [
        [check.statement, check.model, figure.what, *_cells(figure), check.answer]
        for check in checks(findings)
        for figure in check.figures
    ]
    columns = ["Statement", "Model", "Measure", "Ours (95%)", "n", "Answer"]
    table = pd.DataFrame(rows, columns=columns)
    table.loc[table["Statement"].duplicated(), "Statement"] = ""
    return table


def numbers_table(replication: Replication) -> pd.DataFrame:
    """For programs: unrounded, a row for each figure. A second reading is in ``other_*``."""
    rows = []
    for part in ("pooling", "composition"):
        for claim in getattr(replication, part):
            row = {"part": part, "claim": claim.text, **_numbers(claim.ours)}
            row |= claim.model_dump(exclude={"text", "ours", "other"})
            if other := claim.other:
                row |= _numbers(other.ours, "other_") | {"other_verdict": other.verdict}
            rows.append(row)
    rows += [{"part": "copying", **_numbers(figure)} for figure in replication.copying]
    for check in checks(replication.findings):
        about = {"part": "findings", "claim": check.statement, "verdict": check.answer}
        for figure in check.figures:
            rows.append(about | _numbers(figure) | {"measure": f"{figure.what}, {check.model}"})
    return pd.DataFrame(rows)


def _numbers(figure: Figure, prefix: str = "") -> dict[str, object]:
    names = {"what": "measure", "low": "ci_low", "high": "ci_high"}
    fields = figure.model_dump(exclude={"view", "sources"})
    return {prefix + names.get(name, name): value for name, value in fields.items()}


def reading_tables(replication: Replication) -> dict[str, pd.DataFrame]:
    """By title."""
    tables = {
        "Constituent-Aware Pooling": claims_table(replication.pooling),
        "How much of the 99% drop is copying": figures_table(replication.copying),
        "Local composition": claims_table(replication.composition),
    }
    if replication.findings:
        tables["Our tests inside a span"] = statements_table(replication.findings)
    return tables


def to_markdown(replication: Replication) -> str:
    sections = ["".join(f"- {rule}\n" for rule in SHARED_RULES)]
    for title, table in reading_tables(replication).items():
        rows = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
        sections.append(f"## {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows))
    return "\n".join(sections)


def _cells(figure: Figure) -> tuple[str, str]:
    return ("–", "–") if figure.value is None else (str(figure), f"{figure.n:,}")


def _outcome(claim: Claim) -> tuple[str, str, str, str]:
    verdict = f"{claim.verdict}: {claim.note}" if claim.note else claim.verdict
    return claim.paper, *_cells(claim.ours), verdict
