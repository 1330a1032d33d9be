"""Say in plain sentences what a curve and its controls support. See docs/method/controls.md.

Each comparison is of the mean over all layers, so that none is picked for its result.
"""

import numpy as np
import pandas as pd

from cap_core.base.plurals import counted
from cap_core.pooling.analysis.comparison import (
    SURVIVAL,
    Comparison,
    holds_position_0,
    layer_rows,
)
from cap_core.pooling.analysis.controls import CURVE, DELETED, LAST, RANDOM, START
from cap_core.pooling.analysis.groups import groups_by_flag
from cap_core.pooling.analysis.wording import (
    Conclusion,
    layers_named,
    listed,
    nats,
    percent,
    points,
)
from cap_core.stats.estimates import Estimate
from cap_core.text.span_warnings import FEWEST_RIGHT

_UNHARMED = 0.9
"""Where less than this share survives, the model is said to need the separate tokens."""
_ROUNDING = 0.005
"""In nats. Two ways of doing the same sums can differ by a little, and always in one direction."""


def basis(comparison: Comparison) -> Conclusion:
    """How many right answers the findings rest on."""
    sweep, n = comparison.curve.sweep, len(comparison.right)
    right = sweep.items["correct"]
    gist = f"This rests on {counted(n, 'right answer')}"
    text = f"The model gets {right.sum():,} of {len(right):,} items right."
    if n < right.sum():
        text += f" The findings are of {n:,} of them, as the others {_why_missing(comparison)}."
    if n < FEWEST_RIGHT:
        gist += ", too few for firm conclusions"
        text += f" That is too few to conclude anything firmly, which takes {FEWEST_RIGHT} or more."
    if sweep.manifest.settings.start_token == "on":
        text += " Each prompt was read after a start token."
    return Conclusion(f"{gist}.", text)


def _why_missing(comparison: Comparison) -> str:
    curve = comparison.curve
    spans = curve.sweep.spans(curve.level)
    n_pooled = (spans["removed"] > 0).sum() if curve.has_controls else len(spans)
    reasons = []
    if n_pooled < curve.sweep.items["correct"].sum():
        reasons.append("have nothing to pool")
    if len(comparison.right) < n_pooled and curve.has_controls:
        reasons.append("are wrong after a start token")
    elif len(comparison.right) < n_pooled:
        reasons.append("are wrong or missing in the other result")
    return " or ".join(reasons)


def description(comparison: Comparison) -> list[Conclusion]:
    """What pooling does to these items, with no verdict."""
    sentences = []
    if len(survival := comparison.outcomes(CURVE)):
        share = comparison.dependence.share(survival.mean(axis=1))
        answers = counted(share.n, "right answer")
        sentences.append(f"Over all layers, {percent(share)} of {answers} survive pooling.")
    if len(comparison.measured):
        sentences.append(_change(comparison))
    return [Conclusion(sentences[0], " ".join(sentences))] if sentences else []


def control_findings(comparison: Comparison, rows: pd.DataFrame) -> list[Conclusion]:
    """``rows`` are the ``layer_rows`` of these items."""
    facts = comparison.right
    if facts.empty:
        return description(comparison)
    said = []
    if holds_position_0(comparison.curve, facts):
        said.append(_position_0(comparison.among(facts.index[facts["position_0_pooled"]])))
    said.append(_layers(comparison))

    # Random and deleted spans spare the last token, so they are no match for a span that holds it.
    ends = facts["last_token_pooled"]
    inner = comparison.among(ends.index[~ends])
    if ends.any():
        said.append(_at_the_end(comparison.outcomes(CURVE), ends))
        rows = layer_rows(comparison, groups_by_flag(comparison.measured, "last_token_pooled"))
        rows = rows[~rows["last_token_pooled"]]
    if len(inner.outcomes(RANDOM)):
        said.append(_random(inner, rows))
    elif any(line.has_controls for line in comparison.lines.values()) and not ends.all():
        text = (
            "No prompt has room for other spans of the same sizes, so the data cannot say whether "
            "these spans are special. Longer prompts would."
        )
        said.append(Conclusion("The prompts are too short for random spans.", text))
    if len(comparison.outcomes(LAST)):
        said.append(_last(comparison))
    if len(inner.outcomes(DELETED)):
        said.append(_deleted(inner))
    return said


def against_findings(comparison: Comparison, rows: pd.DataFrame) -> list[Conclusion]:
    """For a curve whose one control is the same curve of another sweep."""
    [other] = comparison.controls
    said = []
    if len(comparison.right):
        gap, numbers = _survival_gap(comparison, other)
        gist = "This sample cannot settle in which sweep more answers survive."
        if gap.low > 0 or gap.high < 0:
            gist = f"{'More' if gap.value > 0 else 'Fewer'} answers survive in the other sweep."
        text = f"{gist} The other ({other}) leaves {numbers}."
        if layers := _clear_layers(rows, other)["layer"].tolist():
            text += f" Taken singly, the difference is clear at {layers_named(layers)}."
        said.append(Conclusion(gist, text))
    if len(comparison.measured):
        own, theirs = (comparison.outcomes(name, comparison.change) for name in (CURVE, other))
        gap = comparison.dependence.mean((theirs - own).mean(axis=1))
        what = change_in_words(comparison)
        gist = f"This sample cannot settle in which sweep {what} falls more."
        if max(abs(gap.value), abs(gap.low), abs(gap.high)) < _ROUNDING:
            gist = f"In both sweeps, {what} changes alike."
        elif gap.low > 0 or gap.high < 0:
            gist = f"In the other sweep, {what} falls {'less' if gap.value > 0 else 'more'}."
        text = f"{gist} Over all layers, its change there less its change here is {nats(gap)}."
        said.append(Conclusion(gist, text))
    return said


def change_in_words(comparison: Comparison) -> str:
    is_margin = comparison.change == "margin_change"
    return "the target’s margin" if is_margin else "the answer’s log-probability"


def _position_0(held: Comparison) -> Conclusion:
    """``held`` is of the items in which a span holds position 0."""
    n = len(held.right)
    where = f"In {n:,} of them a pooled span holds position 0"
    if START not in held.controls:
        text = f"{where}, which can break an answer by itself, and no control here rules that out."
        return Conclusion(f"For {n:,} of them, pooling position 0 may explain the drop.", text)
    asked, started = (held.tables[name, SURVIVAL].mean(axis=1) for name in (CURVE, START))
    gain = held.dependence.mean_gap(started - asked)
    text = (
        f"{where}. Over all layers, {asked.mean():.0%} of those survive as asked and "
        f"{started.mean():.0%} after a start token, a difference of {points(gain)}."
    )
    gist = f"A start token makes a difference of {points(gain)}."
    if gain.low > 0:
        part = "most" if gain.value > (1 - asked.mean()) / 2 else "part"
        text += f" So {part} of their drop is an artefact of position 0."
        gist = f"Where position 0 is pooled, {part} of the drop is an artefact."
    onward = "What follows is measured after a start token."
    return Conclusion(f"{gist} {onward}", f"{text} {onward}")


def _at_the_end(survival: pd.DataFrame, ends: pd.Series) -> Conclusion:
    where = f"In {ends.sum():,} of the {len(ends):,} items a pooled span ends the prompt"
    gist = f"{where}, which can break an answer by itself."
    text = f"{where}, so it holds the very vector from which the answer is read."
    if ends.all():
        return Conclusion(
            gist,
            f"{text} Random and deleted spans spare that vector, so the data cannot say whether "
            "these spans are special. Prompts that go on after the span would.",
        )
    ending, others = survival[ends].mean(axis=None), survival[~ends].mean(axis=None)
    return Conclusion(
        gist,
        f"{text} Over all layers, {ending:.0%} of those survive and {others:.0%} of the others. "
        "Random and deleted spans spare that vector, so they are judged on the others alone.",
    )


def _survival_but_for_mixing(comparison: Comparison) -> pd.DataFrame:
    """Survival, without the harm of mixing the vector from which the answer is read.

    Where a span ends the prompt, its answer counts as broken only if it also breaks when just the
    span's last token is kept, and so never if that control was not run.
    """
    own = comparison.outcomes(CURVE)
    only_last = own if comparison.curve.protocol == "last" else comparison.outcomes(LAST)
    better = np.maximum(own, only_last.reindex_like(own).astype(float).fillna(1))
    return own.mask(comparison.right["last_token_pooled"], better, axis=0)


def _layers(comparison: Comparison) -> Conclusion:
    """How many answers break, and then on which side of a tenth each layer clearly lies."""
    survival, share = comparison.outcomes(CURVE), comparison.dependence.share
    broken = {layer: share(1 - survival[layer]) for layer in survival}
    limit, tenth = 1 - _UNHARMED, f"{1 - _UNHARMED:.0%}"
    above = [layer for layer in broken if broken[layer].low > limit]
    below = [layer for layer in broken if broken[layer].high < limit]
    unsettled = [layer for layer in broken if layer not in above and layer not in below]
    but_for_mixing = _survival_but_for_mixing(comparison)
    needed = [layer for layer in above if share(1 - but_for_mixing[layer]).low > limit]

    worst = max(broken, key=lambda layer: broken[layer].value)
    answers = counted(len(survival), "answer")
    gist = f"Pooling breaks {percent(broken[worst])} of the {answers} at layer {worst}"
    if len(broken) > 1:
        gist += ", its worst"
    text = gist
    if ends := sorted({min(broken), max(broken)} - {worst}):
        text += ", against " + listed([f"{percent(broken[end])} at layer {end}" for end in ends])
    gist, text = f"{gist}.", f"{text}."
    if above:
        gist += f" It clearly breaks over {tenth} at {layers_named(above)}."
    elif unsettled:
        gist += f" This sample cannot settle whether any layer breaks over {tenth}."
    if needed:
        text += (
            f" The model still needs the spans’ separate tokens at {layers_named(needed)}, where "
            f"pooling clearly breaks more than {tenth}."
        )
    if doubtful := [layer for layer in above if layer not in needed]:
        text += (
            f" It clearly breaks more than {tenth} at {layers_named(doubtful)}, but that may only "
            "be because it mixes the vector from which the answer is read."
        )
    if below:
        text += f" It clearly breaks less than {tenth} at {layers_named(below)}."
    if unsettled:
        text += (
            f" This sample cannot settle whether it breaks more or less than {tenth} at "
            f"{layers_named(unsettled)}."
        )
    return Conclusion(gist, f"{text} {_change(comparison)}")


def _change(comparison: Comparison) -> str:
    change = comparison.dependence.mean(comparison.outcomes(CURVE, comparison.change).mean(axis=1))
    among = counted(change.n, "item")
    if comparison.curve.sweep.manifest.settings.all_items:
        among += ", right or wrong"
    return f"Over all layers and {among}, {change_in_words(comparison)} changes by {nats(change)}."


def _random(comparison: Comparison, rows: pd.DataFrame) -> Conclusion:
    gap, numbers = _survival_gap(comparison, RANDOM)
    text = "Random spans of the same sizes"
    if gap.n < len(comparison.right):
        text += f", in the {gap.n:,} items that have room for them,"
    text += f" leave {numbers}."

    clear = _clear_layers(rows, comparison.judged(RANDOM))
    fewer = clear.loc[clear["difference"] > 0, "layer"].tolist()
    more = clear.loc[clear["difference"] < 0, "layer"].tolist()
    size = f": a difference of {points(gap)}"
    if not (gap.low > 0 or gap.high < 0) and (fewer or more):
        size = f", but only at {layers_named(fewer or more)}"
    if (gap.low > 0 or fewer) and not more:
        gist = f"Random spans break fewer answers{size}."
        text += " So these spans matter more than others do"
    elif (gap.high < 0 or more) and not fewer:
        gist = f"Random spans break more answers{size}."
        text += " So these spans are safer to pool than others are"
    elif fewer:
        gist = "Whether random spans break fewer depends on the layer."
        text += " Which breaks more depends on the layer"
    else:
        open_question = "This sample cannot settle whether these spans are special."
        gist = f"Random spans make a difference of {points(gap)}. {open_question}"
        return Conclusion(gist, f"{text} {open_question}")
    if layers := sorted(fewer + more):
        text += f", and the difference is clear at {layers_named(layers)}"
    return Conclusion(gist, f"{text}.")


def _last(comparison: Comparison) -> Conclusion:
    gap, numbers = _survival_gap(comparison, LAST)
    text = f"Keeping only each span’s last token leaves {numbers}."
    if gap.low > 0:
        text += " So some of the harm comes from mixing the vectors, not from losing tokens."
        return Conclusion("Mixing the vectors does some of the harm.", text)
    if gap.high < 0:
        text += " So the earlier tokens still hold something."
        return Conclusion("A span’s last token is not enough.", text)
    open_question = "This sample cannot settle which is better."
    gist = f"Keeping only the last token makes a difference of {points(gap)}. {open_question}"
    return Conclusion(gist, f"{text} {open_question}")


def _deleted(comparison: Comparison) -> Conclusion:
    deleted = comparison.outcomes(DELETED)
    layer = deleted.columns[0]
    share = comparison.dependence.share(deleted[layer])
    onward = f" from layer {layer} on" if layer else ""  # earlier blocks may have read them
    text = f"Deleting the spans at layer {layer} leaves {percent(share)}"
    if share.high < _UNHARMED:
        how_many = "most" if share.high < 0.5 else "some"
        text += f", so {how_many} answers do depend on them."
        return Conclusion(f"{how_many.capitalize()} answers depend on these spans.", text)
    if share.low > _UNHARMED:
        text += f", so few answers depend on them{onward or ' at all'}."
        return Conclusion(f"Few answers depend on these spans{onward}.", text)
    if share.low > 0.5:
        text += ", so most answers survive without them"
    text += f". This sample cannot settle whether over {1 - _UNHARMED:.0%} depend on them{onward}."
    return Conclusion(text, text)


def _survival_gap(comparison: Comparison, series: str) -> tuple[Estimate, str]:
    """How many more answers survive in ``series`` than on the curve, and that in words."""
    control, own = comparison.outcomes(series).align(comparison.outcomes(CURVE), join="inner")
    gap = comparison.dependence.mean_gap((control - own).mean(axis=1))
    shares = f"{control.mean(axis=None):.0%} against {own.mean(axis=None):.0%}"
    return gap, f"{shares} over all layers, a difference of {points(gap)}"


def _clear_layers(rows: pd.DataFrame, series: str) -> pd.DataFrame:
    return rows[(rows["series"] == series) & (rows["p_holm"] < 0.05)]
