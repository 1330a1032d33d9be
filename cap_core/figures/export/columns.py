"""The few columns of a report that a printed table has room for, under headings in words."""

import pandas as pd

from cap_core.base.names import model_name
from cap_core.figures import labels

_NAMES = {
    "model": "Model",
    "task": "Items",
    "text": "Text",
    "variant": "Variant",
    "statement": "Statement",
    "measure": "Measure",
    "group": "Group",
    "level": "Spans",
    "protocol": "Protocol",
    "series": "Series",
    "representation": "Vectors",
    "probe": "Probe",
    "layer": "Layer",
    "item": "Item",
}
"""The columns that say what a row is about."""
_ALWAYS = ("statement", "measure")
"""A column ``value`` says nothing without these, so they stay even if all rows have the same."""
_VALUES = {
    "level": labels.LEVELS,
    "protocol": labels.PROTOCOLS,
    "representation": labels.REPRESENTATIONS,
    "probe": labels.PROBES,
    "series": {"curve": "pooled", "curve less deleted": "pooled − deleted"},
}
_COUNTS = ("n", "n_tested", "n_windows", "n_phrases", "n_pooled", "n_items")
_MEASURES = {
    "value": "Estimate",
    "accuracy": "Accuracy",
    "survival": "Survival",
    "survival_p_holm": "p (survival)",
    "difference": "Difference",
    "p_holm": "p (Holm)",
    "log_probability_change": "Δ log-probability",
    "log_probability_change_p_holm": "p (Δ)",
    "margin_change": "Δ margin",
    "margin_change_p_holm": "p (Δ)",
    "work_saved": "Work saved",
    "cosine": "Cosine",
    "error_ratio": "Error ratio",
    "error": "Error",
    "adjusted": "Error for its length",
    "entropy": "Entropy",
    "gain": "Information gain",
    "redundancy": "Redundancy",
    "safety": "Safety",
    "reason": "Reason",
    "answer": "Answer",
}
_SURVIVAL = {
    "grouped_accuracy": "survival",
    "ci_low": "survival_ci_low",
    "ci_high": "survival_ci_high",
}


def few_columns(table: pd.DataFrame, by: str | None = None) -> pd.DataFrame:
    """What tells the rows apart, their count and their main measures, with the intervals.

    ``table`` is from ``report``, ``controls`` or an export, and ``by`` is what it was split by.
    """
    group = next((name for name in (f"item_{by}", by) if name in table), None)
    groups = table[group] if group else None
    table = table.drop(columns=[group] if group else []).rename(columns=_SURVIVAL)
    if "model" in table:
        table = table.assign(model=table["model"].map(model_name))

    present = [name for name in _NAMES if name in table]
    names = [name for name in present if name in _ALWAYS or table[name].nunique() > 1]
    chosen = {_NAMES[name]: table[name].replace(_VALUES.get(name, {})) for name in names}
    if "result" in table and table["result"].nunique() > 1:
        are_alike = table.assign(slice=groups).duplicated([*names, "slice"]).any()
        if are_alike or "model" not in table:
            chosen = {"Result": table["result"], **chosen}
    if counts := [name for name in _COUNTS if name in table]:
        chosen["n"] = table[counts[0]]
    for name in _main_measures(table):
        if name.endswith("p_holm"):
            table[name] = table[name].map(_p_value, na_action="ignore")
        for ending in ("", "_ci_low", "_ci_high"):
            if name + ending in table:
                chosen[_MEASURES[name] + ending] = table[name + ending]
    if groups is not None:
        chosen = {f"Group: {by}" if by in chosen else str(by): groups, **chosen}
    return pd.DataFrame(chosen)


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _main_measures(table: pd.DataFrame) -> list[str]:
    known = [name for name in _MEASURES if name in table]
    measured = [name for name in known if table[name].notna().any()] or known
    if "difference" in measured:
        return [name for name in measured if not name.endswith("_change")]
    if "margin_change" in measured:  # pairs are judged by their margin
        return [name for name in measured if name != "log_probability_change"]
    return measured
