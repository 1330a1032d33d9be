"""Run the controls of a sweep's spans: random spans, the last token, deletion, a start token."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from cap_core.base.progress import Tick
from cap_core.base.records import Row
from cap_core.engine.edits import Delete, Edit
from cap_core.engine.reads import Ids, Score
from cap_core.engine.variants import Variant
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.sweep.groupings import EditsFor, Grouping, pooling_at, score_all
from cap_core.pooling.sweep.item_rows import Found
from cap_core.pooling.sweep.options import SweepSettings

Planned = dict[Grouping, list[Row]]
"""For each distinct grouping, the first columns of the rows that it serves."""


class Way(NamedTuple):
    """How a set of groupings is run."""

    protocols: tuple[str, ...]
    variant: Variant
    deletes: bool = False


def control_rows(
    model: LanguageModel, found: Found, settings: SweepSettings, tick: Tick
) -> Iterator[Row]:
    layers = settings.layers or range(model.n_layers)
    for way, planned in plan_controls(found, model.tokenizer.start, settings).items():
        if way.deletes:
            edits_for: EditsFor = partial(_deletions, layers, way.variant)
        else:
            edits_for = pooling_at(layers, way.protocols, way.variant)
        for grouping, (clean, *edited) in score_all(model, planned, edits_for, tick):
            runs = zip(product(layers, way.protocols), edited, strict=True)
            for use, ((layer, protocol), score) in product(planned[grouping], runs):
                setting = {"layer": layer, "protocol": protocol}
                yield use | setting | _columns(score) | _columns(clean, "clean_")


def plan_controls(found: Found, start: Ids, settings: SweepSettings) -> dict[Way, Planned]:
    """An item with nothing to pool has no controls.

    Where the prompts lack the model's ``start`` tokens, everything is run again after them.
    """
    pooling = Way(settings.protocols, settings.variant)
    keeping_last = Way(("last",), settings.variant)
    deleting = Way(("last",), Variant(positions=settings.positions), deletes=True)
    planned: dict[Way, Planned] = defaultdict(lambda: defaultdict(list))
    for (each, own), level in product(found, settings.controlled):
        spans = own.spans[level]
        if not each.grouped(spans).pools:
            continue
        draws = settings.segmenter(level).draws(own.tokens, spans, own.within)
        controls = [
            ("own", 0, pooling, spans),
            *(("random", number, pooling, drawn) for number, drawn in enumerate(draws)),
            ("last", 0, keeping_last, spans),
            ("deleted", 0, deleting, spans),
        ]
        framings = (False,) if each.ids[: len(start)] == start else (False, True)
        for started, (control, draw, way, chosen) in product(framings, controls):
            if control == "own" and not started:  # that is the sweep itself
                continue
            grouping = _after(start, each.grouped(chosen)) if started else each.grouped(chosen)
            use = {"item": each.item.key, "level": level, "control": control, "draw": draw}
            planned[way][grouping].append(use | {"start_token": started})
    return planned


def _deletions(layers: Sequence[int], variant: Variant, grouping: Grouping) -> list[Edit]:
    """Of every span of several tokens. The prompt's last token stays, as it is read."""
    pooled = [at for start, end in grouping.spans if end - start > 1 for at in range(start, end)]
    positions = tuple(at for at in pooled if at < len(grouping.ids) - 1)
    return [Delete(layer, positions, variant) for layer in layers]


def _after(start: Ids, grouping: Grouping) -> Grouping:
    n = len(start)
    spans = (*((at, at + 1) for at in range(n)), *((a + n, b + n) for a, b in grouping.spans))
    mask = None if grouping.mask is None else grouping.mask + n
    return Grouping(start + grouping.ids, spans, grouping.answer, mask)


def _columns(score: Score, prefix: str = "") -> Row:
    return {
        f"{prefix}correct": score.correct,
        f"{prefix}log_probability": score.log_probability,
        f"{prefix}margin": score.margin,
    }
