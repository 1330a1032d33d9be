"""A table as LaTeX, for the package booktabs. Its text stays text."""

import pandas as pd

_SPELLINGS = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"[": "{[}", "*": "{*}", "–": "--", "’": "'", "“": "``", "”": "''"}
    | {"−": "$-$", "→": r"$\to$", "ρ": r"$\rho$", "α": r"$\alpha$", "·": r"$\cdot$"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def to_latex(table: pd.DataFrame) -> str:
    """What is undefined is a dash."""
    styled = table.reset_index(drop=True).style.hide(axis="index")
    return str(styled.format(_cell, na_rep="--").format_index(_cell, axis=1).to_latex(hrules=True))


def _cell(value: object) -> str:
    text = _number(value) if isinstance(value, float) else str(value)
    return " ".join(text.split()).translate(_SPELLINGS)


def _number(value: float) -> str:
    """Four significant digits, or seven for the cosines that all start 0.99."""
    digits = 7 if 0.99 < value < 1 or abs(value) >= 1000 else 4
    return f"{value:.{digits}g}".replace("-", "−")
