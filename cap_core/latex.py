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
    """Fractions get four significant digits, and what is undefined is a dash."""
    styled = table.reset_index(drop=True).style.hide(axis="index")
    return str(styled.format(_cell, na_rep="--").format_index(_cell, axis=1).to_latex(hrules=True))


def _cell(value: object) -> str:
    text = f"{value:.4g}".replace("-", "−") if isinstance(value, float) else str(value)
    return " ".join(text.split()).translate(_SPELLINGS)
