"""Say in plain sentences what a curve and its controls support. See docs/method/controls.md."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from cap_core.pooling.analysis.controls import (
    CURVE,
    DELETED,
    LAST,
    RANDOM,
    START,
    SweepCurve,
    compare,
    paired_difference,
    shared_items,
    with_start,
)
from cap_core.stats.estimates import Estimate, mean_of, share_of
from cap_core.text.span_warnings import FEWEST_RIGHT

_UNHARMED = 0.9
"""Where less than this share survives, the model is said to need the separate tokens."""


class Finding(NamedTuple):
    gist: str
    """A few words, which claim no more than the text does."""
    text: str


def findings(
    curve: SweepCurve, controls: Mapping[str, SweepCurve], rows: pd.DataFrame
) -> list[Finding]:
    """``rows`` are from ``compare``, without a split.

    Each comparison is of the mean over all layers, so none is picked for its result.
    """
    facts = shared_items(curve, controls)
    said = [_basis(curve, controls, len(facts))]
    measured = shared_items(curve, controls, right_only=False).index
    if facts.empty:
        if not measured.empty:
            change = _change(curve, measured)
            said.append(Finding(change, change))
        return said
    lines = {CURVE: curve, **controls}
    survival = {name: line.by_item().reindex(facts.index).dropna() for name, line in lines.items()}
    is_t5 = curve.sweep.manifest.model_kind == "encoder-decoder"  # whose position 0 is ordinary
    swamped = facts["position_0_pooled"].any() and not is_t5
    if swamped:
        said.append(_position_0(survival, facts["position_0_pooled"]))
    started = swamped and START in lines
    own, random, last, deleted = (
        with_start(name) if started else name for name in (CURVE, RANDOM, LAST, DELETED)
    )
    ends = facts["last_token_pooled"]
    only_last = survival[own] if curve.protocol == "last" else survival.get(last, pd.DataFrame())
    gist, text = _layers(survival[own], _excused(survival[own], only_last, ends))
    said.append(Finding(gist, f"{text} {_change(lines[own], measured)}"))
    # Random and deleted spans spare the last token, so they are no match for a span that holds it.
    inner = {
        name: table.drop(ends.index[ends], errors="ignore") for name, table in survival.items()
    }
    if ends.any():
        said.append(_at_the_end(survival[own], ends))
        rows = compare(curve, controls, "last_token_pooled").query("not last_token_pooled")
    if len(inner.get(random, ())):
        clear = rows[(rows["series"] == random) & (rows["p_holm"] < 0.05)]
        said.append(_random(inner[random], inner[own], clear))
    elif any(line.has_controls for line in lines.values()) and not ends.all():
        text = (
            "No prompt has room for other spans of the same sizes, so the data cannot say whether "
            "these spans are special. Longer prompts would."
        )
        said.append(Finding("The prompts are too short for random spans.", text))
    if last in lines:
        said.append(_last(survival[last], survival[own]))
    if len(inner.get(deleted, ())):
        said.append(_deleted(inner[deleted]))
    if why := curve.sweep.manifest.site_note:
        said.append(Finding("This site lies deeper than its layer’s residual stream.", why))
    return said


def _basis(curve: SweepCurve, controls: Mapping[str, SweepCurve], n: int) -> Finding:
    right = curve.sweep.items["correct"]
    text = f"The model gets {right.sum():,} of {len(right):,} items right."
    if n < right.sum():
        reasons = " or ".join(_lacks(curve, controls))
        text += f" The findings are of {n:,} of them, as the others {reasons}."
    if n < FEWEST_RIGHT:
        text += f" That is too few to conclude anything firmly, which takes {FEWEST_RIGHT} or more."
    if curve.sweep.manifest.settings.start_token == "on":
        text += " Each prompt was read after a start token."
    caution = ", too few for firm conclusions" * (n < FEWEST_RIGHT)
    return Finding(f"This rests on {n:,} right answer{'s' * (n != 1)}{caution}.", text)


def _lacks(curve: SweepCurve, controls: Mapping[str, SweepCurve]) -> Iterator[str]:
    n_right, spans = curve.sweep.items["correct"].sum(), curve.sweep.spans(curve.level)
    stored = curve.has_controls
    n_pooled = (spans["removed"] > 0).sum() if stored else len(spans)
    if n_pooled < n_right:
        yield "have nothing to pool"
    if len(shared_items(curve, controls)) < n_pooled:
        yield "are wrong after a start token" if stored else "have no controls in the other result"


def _position_0(survival: Mapping[str, pd.DataFrame], held: pd.Series) -> Finding:
    where = f"In {held.sum():,} of them a pooled span holds position 0"
    if START not in survival:
        text = f"{where}, which can break an answer by itself, and no control here rules that out."
        return Finding(
            f"For {held.sum():,} of them, pooling position 0 may explain the drop.", text
        )
    asked, started = (survival[name][held].mean(axis=1) for name in (CURVE, START))
    gain = _gap(survival[START][held], survival[CURVE][held])
    text = (
        f"{where}. Over all layers, {asked.mean():.0%} of those survive as asked and "
        f"{started.mean():.0%} after a start token, {_points(gain)}."
    )
    gist = f"A start token makes {_points(gain)}."
    if gain.low > 0:
        part = "most" if gain.value > (1 - asked.mean()) / 2 else "part"
        text += f" So {part} of their drop is an artefact of position 0."
        gist = f"Where position 0 is pooled, {part} of the drop is an artefact."
    onward = "What follows is measured after a start token."
    return Finding(f"{gist} {onward}", f"{text} {onward}")


def _at_the_end(survival: pd.DataFrame, ends: pd.Series) -> Finding:
    where = f"In {ends.sum():,} of the {len(ends):,} items a pooled span ends the prompt"
    gist = f"{where}, which can break an answer by itself."
    text = f"{where}, so it holds the very vector from which the answer is read."
    if ends.all():
        return Finding(
            gist,
            f"{text} Random and deleted spans spare that vector, so the data cannot say whether "
            "these spans are special. Prompts that go on after the span would.",
        )
    ending, others = (survival[which].mean(axis=None) for which in (ends, ~ends))
    return Finding(
        gist,
        f"{text} Over all layers, {ending:.0%} of those survive and {others:.0%} of the others. "
        "Random and deleted spans spare that vector, so they are judged on the others alone.",
    )


def _excused(own: pd.DataFrame, only_last: pd.DataFrame, ends: pd.Series) -> pd.DataFrame:
    """Survival, without the harm of mixing the vector from which the answer is read.

    Where a span ``ends`` the prompt, its answer counts as broken only if it also breaks when just
    the span's last token is kept, and so never if that control was not run.
    """
    excused = own.copy()
    excused.loc[ends] = np.maximum(own, only_last.reindex_like(own).astype(float).fillna(1))
    return excused


def _layers(survival: pd.DataFrame, excused: pd.DataFrame) -> Finding:
    """How many answers break, and then on which side of a tenth each layer clearly lies.

    The separate tokens are said to be needed only where that also holds of ``excused``.
    """
    broken = {layer: share_of(1 - survival[layer]) for layer in survival}
    limit, tenth = 1 - _UNHARMED, f"{1 - _UNHARMED:.0%}"
    above = [layer for layer, share in broken.items() if share.low > limit]
    below = [layer for layer, share in broken.items() if share.high < limit]
    unsettled = [layer for layer in broken if layer not in above and layer not in below]

    worst = max(broken, key=lambda layer: broken[layer].value)
    answers = f"{len(survival):,} answer{'s' * (len(survival) != 1)}"
    gist = f"Pooling breaks {_share(broken[worst])} of the {answers} at layer {worst}"
    if len(broken) > 1:
        gist += ", its worst"
    ends = [layer for layer in dict.fromkeys([min(broken), max(broken)]) if layer != worst]
    text = gist + "".join(f", and {_share(broken[layer])} at layer {layer}" for layer in ends) + "."
    gist += "."
    if above:
        gist += f" It clearly breaks over {tenth} at {_named(above)}."
    if needed := [layer for layer in above if share_of(1 - excused[layer]).low > limit]:
        text += (
            f" The model still needs the spans’ separate tokens at {_named(needed)}, where pooling "
            f"clearly breaks more than {tenth}."
        )
    if doubtful := [layer for layer in above if layer not in needed]:
        text += (
            f" It clearly breaks more than {tenth} at {_named(doubtful)}, but that may only be "
            "because it mixes the vector from which the answer is read."
        )
    if below:
        text += f" It clearly breaks less than {tenth} at {_named(below)}."
    if unsettled:
        text += (
            f" This sample cannot settle whether it breaks more or less than {tenth} at "
            f"{_named(unsettled)}."
        )
    if unsettled and not above:
        gist += f" This sample cannot settle whether any layer breaks over {tenth}."
    return Finding(gist, text)


def _change(line: SweepCurve, items: pd.Index) -> str:
    paired = line.sweep.manifest.answers == "pair"
    column = "margin_change" if paired else "log_probability_change"
    change = mean_of(line.by_item(column).reindex(items).mean(axis=1).dropna())
    what = "the good answer’s margin" if paired else "the answer’s log-probability"
    interval = "" if pd.isna(change.low) else f" ({change.low:+z.2f} to {change.high:+z.2f})"
    amount = f"{change.value:+z.2f} nats{interval}".replace("-", "−")
    among = f"{change.n:,} item{'s' * (change.n != 1)}"
    if line.sweep.manifest.settings.all_items:
        among += ", right or wrong"
    return f"Over all layers and {among}, {what} changes by {amount}."


def _random(random: pd.DataFrame, own: pd.DataFrame, clear: pd.DataFrame) -> Finding:
    some = f", in the {len(random):,} items that have room for them," * (len(random) < len(own))
    gap = _gap(random, own := own.loc[random.index])
    fewer, more = (list(clear.loc[sign * clear["difference"] > 0, "layer"]) for sign in (1, -1))
    text = f"Random spans of the same sizes{some} leave {_against(random, own, gap)}."
    size = f": {_points(gap)}"
    if not (gap.low > 0 or gap.high < 0) and (fewer or more):
        size = f", but only at {_named(fewer or more)}"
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
        return Finding(
            f"Random spans make {_points(gap)}. {open_question}", f"{text} {open_question}"
        )
    if layers := sorted(fewer + more):
        text += f", and the difference is clear at {_named(layers)}"
    return Finding(gist, f"{text}.")


def _last(last: pd.DataFrame, own: pd.DataFrame) -> Finding:
    gap = _gap(last, own)
    text = f"Keeping only each span’s last token leaves {_against(last, own, gap)}."
    if gap.low > 0:
        text += " So some of the harm comes from mixing the vectors, not from losing tokens."
        return Finding("Mixing the vectors does some of the harm.", text)
    if gap.high < 0:
        text += " So the earlier tokens still hold something."
        return Finding("A span’s last token is not enough.", text)
    open_question = "This sample cannot settle which is better."
    gist = f"Keeping only the last token makes {_points(gap)}. {open_question}"
    return Finding(gist, f"{text} {open_question}")


def _deleted(deleted: pd.DataFrame) -> Finding:
    share = share_of(deleted.iloc[:, 0])
    layer = deleted.columns[0]
    onward = f" from layer {layer} on" if layer else ""  # earlier blocks may have read them
    text = f"Deleting the spans at layer {layer} leaves {_share(share)}"
    if share.high < _UNHARMED:
        text += ", so the answers do depend on them."
        return Finding("The answers depend on these spans.", text)
    if share.low > _UNHARMED:
        text += f", so few answers depend on them{onward or ' at all'}."
        return Finding(f"Few answers depend on these spans{onward}.", text)
    text += f". This sample cannot settle whether the answers depend on them{onward}."
    return Finding(text, text)


def _gap(control: pd.DataFrame, own: pd.DataFrame) -> Estimate:
    """Student's interval, unless the items differ in as few ways as single outcomes do."""
    gaps = (control - own).mean(axis=1).round(12)
    return mean_of(gaps) if gaps.nunique() > 3 else paired_difference(gaps, 0 * gaps)[0]


def _against(control: pd.DataFrame, own: pd.DataFrame, gap: Estimate) -> str:
    ours = own[own.columns.intersection(control.columns)].mean(axis=None)
    return f"{ours + gap.value:.0%} against {ours:.0%} over all layers, {_points(gap)}"


def _points(gap: Estimate) -> str:
    return "a difference of {} points ({} to {})".format(*_signed(gap))


def _signed(gap: Estimate) -> list[str]:
    digits = int(0 < abs(gap.value) < 0.01)
    return [f"{100 * end:+z.{digits}f}".replace("-", "−") for end in gap[:3]]


def _share(share: Estimate) -> str:
    return f"{share.value:.0%} ({100 * share.low:.0f} to {100 * share.high:.0f})"


def _named(layers: Sequence[int]) -> str:
    """Such as: layers 0 to 3 and 7."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(layers), lambda p: p[1] - p[0])]
    parts = [p for run in runs for p in ([f"{run[0]} to {run[-1]}"] if run[2:] else map(str, run))]
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"layer{'s' * (len(layers) > 1)} {listed}"
