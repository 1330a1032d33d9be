"""The tests behind the findings: each control against the curve, and the groups' difference."""

from typing import Any

import pandas as pd
import streamlit as st

from cap_core.figures.controls import series_names
from cap_core.pooling.analysis.comparison import SURVIVAL
from cap_core.pooling.analysis.contrasts import SAVED
from cap_core.pooling.analysis.controls import CURVE, DELETED, START
from cap_core.pooling.analysis.wording import signed
from cap_core.stats.correlation import spell_p

from ...widgets.control_charts import ShownSplit
from ...widgets.downloads import table_downloads
from ...widgets.markup import table, tag

_CONTROLS = "How many more answers survive than on the curve itself"
_KEY = "with 95% intervals and Holm’s p"
_TESTED = ["difference", "difference_ci_low", "difference_ci_high", "p", "p_holm"]
_SERIES = {CURVE: "Pooled", DELETED: "Deleted", SAVED: "Pooled less deleted"}


def paired_tests(split: ShownSplit) -> None:
    names, rows = series_names(split.analysis), split.rows.dropna(subset="p")
    tests = pd.DataFrame({"items": ""}, rows.index)
    if split.by and split.analysis.groups:
        tests["items"] = rows.iloc[:, 0].map(split.analysis.groups.name)
    started = rows["series"].str.endswith(START)
    tests.loc[started, "items"] = (tests["items"] + ", after a start token").str.removeprefix(", ")
    tests = tests.assign(line=rows["series"].map(names), against=rows["against"].map(names))
    tests = tests.join(rows[["layer", "n", *_TESTED]])
    _show(tests, f"{_CONTROLS}, {_KEY}", SURVIVAL, "paired-tests", split.about)


def group_tests(split: ShownSplit, measure: str) -> None:
    """Over all layers, and then at each layer against the last group."""
    analysis, groups = split.analysis, split.analysis.groups
    assert groups
    measure = SURVIVAL if measure == SURVIVAL else analysis.change_name
    overall = analysis.contrasts[analysis.contrasts["measure"] == measure].assign(layer="All")

    prefix = "group_survival_" if measure == SURVIVAL else "group_change_"
    rows = analysis.rows.dropna(subset=f"{prefix}difference")
    by_layer = pd.DataFrame({name: rows[prefix + name] for name in _TESTED}).assign(
        group=rows.iloc[:, 0],
        against=rows["group_against"],
        series=rows["series"].map({analysis.comparison.judged(each): each for each in _SERIES}),
        layer=rows["layer"],
    )
    both = pd.concat([overall, by_layer], ignore_index=True)
    items = both["group"].map(groups.name) + " − " + both["against"].map(groups.name)
    tests = pd.DataFrame({"items": items, "line": both["series"].map(_SERIES)})
    tests = tests.join(both[["layer", *_TESTED]]).dropna(subset="difference")
    _show(tests, f"The first group less the second, {_KEY}", measure, "group-tests", split.about)


def _show(tests: pd.DataFrame, what: str, measure: str, name: str, about: str) -> None:
    """A row for each layer, and a column for each line and group of items."""
    unit = "percentage points" if measure == SURVIVAL else "nats"
    st.write(f"{what}. These are {unit}, in bold if p < 0.05.")
    head, columns = ["Layer"], []
    for (items, line), own in tests.groupby(["items", "line"], sort=False):
        head.append(tag("span", line, tag("small", items)))
        columns.append({test.layer: _cell(test, measure) for test in own.itertuples()})
    layers = tests["layer"].unique()
    body = [[str(layer), *(column.get(layer, "–") for column in columns)] for layer in layers]
    st.html(table(head, body, "numbers tests"))

    def typeset() -> pd.DataFrame:
        return pd.DataFrame(
            {"Items": test.items, "Line": test.line, "Layer": str(test.layer)}
            | {f"Difference ({unit})": "{} ({})".format(*_difference(test, measure))}
            | {"Holm p": spell_p(test.p_holm).removeprefix("p ").removeprefix("= ")}
            for test in tests.itertuples()
        )

    table_downloads(lambda: tests, name, typeset, f"{about}. {what}.")


def _difference(test: Any, measure: str) -> tuple[str, str]:
    """The estimate and its interval."""
    scale, digits = (100, 1) if measure == SURVIVAL else (1, 2)
    ends = test.difference, test.difference_ci_low, test.difference_ci_high
    value, low, high = (signed(end * scale, digits) for end in ends)
    return value, "no interval" if pd.isna(test.difference_ci_low) else f"{low} to {high}"


def _cell(test: Any, measure: str) -> str:
    value, interval = _difference(test, measure)
    strength = "b" if test.p_holm < 0.05 else "span"
    return tag("span", tag(strength, value), tag("small", f"{interval}, {spell_p(test.p_holm)}"))
