"""Say in plain sentences how groups of items differ. See docs/method/controls.md.

A group may be cheaper to pool only because its answers depend less on the spans. So a verdict sets
the groups' difference under pooling beside their difference when the spans are deleted.
"""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from cap_core.base.plurals import counted
from cap_core.pooling.analysis.comparison import SURVIVAL, Comparison
from cap_core.pooling.analysis.contrasts import SAVED, Contrast
from cap_core.pooling.analysis.controls import CURVE, DELETED
from cap_core.pooling.analysis.dependence import TEMPLATE
from cap_core.pooling.analysis.groups import FLAGS, Groups
from cap_core.pooling.analysis.wording import (
    Conclusion,
    layers_named,
    listed,
    nats,
    points,
    signed,
)
from cap_core.stats.correlation import spell_p
from cap_core.stats.estimates import from_columns
from cap_core.text.span_warnings import FEWEST_RIGHT

NO_VERDICT = Conclusion(
    "Without controls, the groups are described and not compared.",
    "The groups are described and not compared, because their spans were not deleted. A group "
    "can survive pooling merely because its answers do not depend on the spans, and only a sweep "
    "with controls can tell.",
)
MERGED = Conclusion(
    "What follows is of all the items together.",
    "As the groups do not clearly differ, what follows is of all the items together.",
)
_FEW_CLUSTERS = 10
_MEASURES = {
    SURVIVAL: "survival",
    "log_probability_change": "log-probability",
    "margin_change": "margin",
}


def sizes(comparison: Comparison, groups: Groups) -> Conclusion:
    """How many right answers each group has."""
    parts, smallest = [], FEWEST_RIGHT
    for value in groups.values:
        items = groups.items(value)
        n = int(comparison.right.index.isin(items).sum())
        of = "" if groups.column in FLAGS else f" of {len(items):,}"
        parts.append(f"{n:,}{of} for “{groups.name(value)}”")
        smallest = min(smallest, n)
    gist = f"Split by {groups.column}, the right answers tested are {listed(parts)}."
    if smallest < FEWEST_RIGHT:
        return Conclusion(
            gist, f"{gist} A group needs {FEWEST_RIGHT} or more for firm conclusions."
        )
    return Conclusion(gist, gist)


def independence(comparison: Comparison) -> list[Conclusion]:
    """What the items share, if anything."""
    dependence, curve, said = comparison.dependence, comparison.curve, []
    if curve.level == "given" and curve.sweep.items["spans"].isna().all():
        text = (
            "This result is from a version that did not store the spans, so items that share a "
            "template count as independent. Sweep the table again to allow for them."
        )
        said.append(Conclusion(text, text))
    if dependence.shared:
        kinds = listed([f"a {name} ({n:,} in all)" for name, n in dependence.shared.items()], "or")
        gist = "Items that belong together are not counted as independent."
        text = f"The intervals and tests allow for items that share {kinds}."
        name, fewest = min(dependence.shared.items(), key=lambda pair: pair[1])
        if fewest < _FEW_CLUSTERS:
            text += f" With as few as {fewest}, intervals are wide. Each new {name} narrows them."
        said.append(Conclusion(gist, text))
    clusters = dependence.clusters
    if TEMPLATE in clusters and len(clusters) > 1 and clusters[TEMPLATE].nunique() == 1:
        text = "All items share one template, so the findings may not hold for other wordings."
        said.append(Conclusion(text, text))
    return said


class Tests(NamedTuple):
    """One measure's rows of ``overall_tests`` for one contrast."""

    pooled: pd.Series
    deleted: pd.Series
    saved: pd.Series


def contrast_finding(
    contrast: Contrast, names: Sequence[str], tests: pd.DataFrame, clear_layers: Sequence[int]
) -> Conclusion:
    """``tests`` are one measure's rows of ``overall_tests``, and ``names`` the two groups'."""
    by_series = tests.set_index("series")
    found = Tests(*(by_series.loc[series] for series in (CURVE, DELETED, SAVED)))
    measure = found.pooled["measure"]
    quoted = [f"“{name}”" for name in names]
    both = listed(quoted)
    what = _MEASURES[measure]
    if pd.isna(found.pooled["p"]):
        text = f"{both} cannot be compared in {what}: {_why_untested(contrast, measure)}."
        return Conclusion(text, text)

    numbers = _numbers(contrast, quoted, found)
    if found.pooled["p_holm"] < 0.05:
        gist, meaning = _verdict(contrast, quoted, found, what)
        if clear_layers:
            numbers += f" Taken singly, pooling differs at {layers_named(clear_layers)}."
        return Conclusion(gist, f"{gist} {meaning} {numbers}")
    gist = f"This sample cannot settle whether pooling costs {both} differently in {what}."
    if found.saved["p_holm"] < 0.05:
        numbers += " That last difference may come from deleting alone, so it is no verdict."
    if clear_layers:
        numbers += f" Only {layers_named(clear_layers)} stood out, which new items should confirm."
    return Conclusion(gist, f"{gist} {numbers}{_for_these_alone(contrast, measure)}")


def _verdict(contrast: Contrast, names: list[str], tests: Tests, what: str) -> tuple[str, str]:
    """For groups that clearly differ under pooling: a gist, and what it means."""
    measure, first_is_cheaper = tests.pooled["measure"], tests.pooled["difference"] > 0
    cheap, dear = names if first_is_cheaper else names[::-1]

    def agrees(test: pd.Series) -> bool:
        return bool(test["p_holm"] < 0.05 and (test["difference"] > 0) == first_is_cheaper)

    claim = f"Pooling costs {cheap} less than {dear} in {what}"
    is_most_of_it = abs(tests.deleted["difference"]) >= abs(tests.pooled["difference"]) / 2
    if agrees(tests.deleted) and is_most_of_it and not agrees(tests.saved):
        return (
            f"{claim}, but deleting explains that.",
            f"Deleting the spans also costs {cheap} less, so those answers depend less on their "
            "spans. That is no evidence that one vector holds them better.",
        )
    meaning = "The groups differ by clearly more under pooling than when the spans are deleted."
    if not agrees(tests.saved):
        gist = f"{claim}, but this sample cannot settle whether deleting explains that."
        meaning = "So it does not show that one vector holds those spans better."
    elif agrees(tests.deleted):
        gist = f"{claim}, and deleting explains only part of that."
    else:
        gist = f"{claim}, beyond what deleting explains."
    if not contrast.saved(measure)[0 if first_is_cheaper else 1].low > 0:
        gist += f" Deleting {cheap} is not clearly worse, so those answers may not need the spans."
    if others := _other_differences(contrast, measure):
        gist += f" The groups also differ in {listed(others)}, which may be the cause."
    return gist, meaning


def _numbers(contrast: Contrast, names: list[str], tests: Tests) -> str:
    measure = tests.pooled["measure"]
    amount = points if measure == SURVIVAL else nats

    def means(series: str) -> list[str]:
        values = contrast.means(contrast.overall(series, measure))
        return [f"{v:.0%}" if measure == SURVIVAL else signed(v, 2) for v in values]

    def difference(test: pd.Series) -> str:
        estimate = from_columns(test, "difference", "n")
        return f"a difference of {amount(estimate)}, corrected {spell_p(test['p_holm'])}"

    values = contrast.overall(CURVE, measure)
    among = counted(len(values), "item")
    if contrast.paired:
        among = counted(contrast.n_pairs(values), "complete pair")
    verb = "leaves" if measure == SURVIVAL else "changes it by"
    first, second = means(CURVE)
    saved = listed([amount(estimate) for estimate in contrast.saved(measure)])
    text = (
        f"Over all layers and {among}, pooling {verb} {first} for {names[0]} and {second} for "
        f"{names[1]}: {difference(tests.pooled)}. Deleting {verb} {listed(means(DELETED))}: "
        f"{difference(tests.deleted)}. Pooling’s gain over deleting is {saved}: "
        f"{difference(tests.saved)}."
    )
    if contrast.comparison.measured["last_token_pooled"].any():
        text += " Where a span ends the prompt, deleting spares its last token."
    return text


def _other_differences(contrast: Contrast, measure: str) -> list[str]:
    """What else clearly sets the groups apart, and could make one of them cheaper to pool."""
    comparison = contrast.comparison
    items = contrast.overall(CURVE, measure).index
    facts = comparison.measured.loc[items]
    unpooled = comparison.curve.sweep.items.set_index("item").loc[items]
    candidates = {
        "how many tokens are pooled": facts["removed"],
        "whether a span ends the prompt": facts["last_token_pooled"],
        "whether the answer can be copied": facts["target_in_prompt"],
    }
    if measure == SURVIVAL:  # a confident answer can lose more and stay right
        confidence = unpooled[comparison.change.removesuffix("_change")]
        candidates["how sure the unpooled model is"] = confidence
    clusters = comparison.dependence.clusters.loc[items]
    in_first = contrast.in_first[items]

    def is_fixed_by_group(values: pd.Series) -> bool:
        return bool(values.nunique() == 2 and values.groupby(in_first).nunique().max() == 1)

    found = [
        name
        for name, values in candidates.items()
        if is_fixed_by_group(values) or contrast.test(values, shares=False).p < 0.05
    ]
    return found + [f"their {name}" for name in clusters if is_fixed_by_group(clusters[name])]


def _for_these_alone(contrast: Contrast, measure: str) -> str:
    """A difference that is clear in the few templates used, though it may not hold in others."""
    dependence = contrast.comparison.dependence
    in_first = contrast.in_first[dependence.clusters.index]
    for name in dependence.clusters.columns[1:]:
        n_groups = in_first.groupby(dependence.clusters[name]).nunique()
        if 1 < len(n_groups) < _FEW_CLUSTERS and n_groups.min() == 2:
            values = contrast.overall(CURVE, measure)
            effect = contrast.ignoring(name).test(values, measure == SURVIVAL)
            if effect.p < 0.05:
                return (
                    f" Pooling’s difference is clear (uncorrected {spell_p(effect.p)}) only if no "
                    f"{name} but these {len(n_groups)} is of interest."
                )
    return ""


def _why_untested(contrast: Contrast, measure: str) -> str:
    values = contrast.overall(CURVE, measure)
    if contrast.paired and contrast.n_pairs(values) < 2:
        return "fewer than two pairs have a right answer in both groups"
    in_first = contrast.in_first[values.index]
    if min(in_first.sum(), (~in_first).sum()) < 2:
        return "a group has fewer than two right answers"
    counts = contrast.comparison.dependence.clusters.loc[values.index].groupby(in_first).nunique()
    if alone := [name for name in counts if counts[name].min() == 1 < counts[name].max()]:
        return f"all items of one group share a {alone[0]}, whose effect cannot be told from theirs"
    return "the items do not vary enough for a test"
