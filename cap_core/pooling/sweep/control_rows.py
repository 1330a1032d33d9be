"""Run the controls of a sweep's spans: random spans, the last token, deletion, a start token."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from cap_core.base.progress import Tick
from cap_core.base.records import Row
from cap_core.engine.runs import Grouping
from cap_core.engine.scoring import Score, score_all
from cap_core.engine.variants import Variant
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Ids
from cap_core.pooling.sweep.item_rows import Found
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.text.tokens import Span


class Way(NamedTuple):
    """How a set of groupings is run."""

    protocols: tuple[str, ...]
    variant: Variant


def control_rows(
    model: LanguageModel, found: Found, settings: SweepSettings, tick: Tick
) -> Iterator[Row]:
    layers = settings.layers or range(model.info.n_layers)
    for way, uses in plan_controls(found, model.tokenizer.start, settings).items():
        runs = list(product(layers, way.protocols))
        for grouping, (clean, *pooled) in score_all(model, list(uses), layers, *way, tick):
            for use, ((layer, protocol), run) in product(
                uses[grouping], zip(runs, pooled, strict=True)
            ):
                setting = {"layer": layer, "protocol": protocol}
                yield use | setting | _fate(run) | _fate(clean, "clean_")


def plan_controls(
    found: Found, start: Ids, settings: SweepSettings
) -> dict[Way, dict[Grouping, list[Row]]]:
    """What each distinct grouping serves. An item with nothing to pool has no controls.

    Where the prompts lack the model's ``start`` tokens, everything is run again after them.
    """
    pooling = Way(settings.protocols, settings.variant)
    keeping_last = Way(("last",), settings.variant)
    deleting = Way(("last",), Variant(positions=settings.positions))
    planned: dict[Way, dict[Grouping, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for (each, own), level in product(found, settings.controlled):
        if not each.grouped(spans := own.spans[level]).pools:
            continue
        draws = settings.segmenter(level).draws(own.tokens, spans, own.within)
        controls = [
            ("own", 0, pooling, spans),
            *(("random", number, pooling, drawn) for number, drawn in enumerate(draws)),
            ("last", 0, keeping_last, spans),
            ("deleted", 0, deleting, _deleted(spans)),
        ]
        framings = (False,) if each.ids[: len(start)] == start else (False, True)
        for started, (control, draw, way, chosen) in product(framings, controls):
            if started or control != "own":
                use = {"item": each.item.key, "level": level, "control": control, "draw": draw}
                grouping = _after(start, each.grouped(chosen)) if started else each.grouped(chosen)
                planned[way][grouping].append(use | {"start_token": started})
    return planned


def _deleted(spans: Sequence[Span]) -> tuple[Span, ...]:
    """The last token stays, as the answer is read there."""
    last = spans[-1][1]
    return (*((a, b) for a, b in spans[:-1] if b - a == 1), (last - 1, last))


def _after(start: Ids, grouping: Grouping) -> Grouping:
    n = len(start)
    spans = (*((at, at + 1) for at in range(n)), *((a + n, b + n) for a, b in grouping.spans))
    mask = None if grouping.mask is None else grouping.mask + n
    return Grouping(start + grouping.ids, spans, grouping.answer, mask)


def _fate(score: Score, prefix: str = "") -> Row:
    return {
        prefix + name: getattr(score, name) for name in ("correct", "log_probability", "margin")
    }
