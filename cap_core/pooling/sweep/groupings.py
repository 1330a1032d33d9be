"""A sweep's unit of work: one prompt with its spans, scored under each of many edits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from cap_core.base.progress import Tick
from cap_core.engine.edits import Edit, Pool
from cap_core.engine.reads import Answer, Ids, Score
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.engine.variants import PLAIN, Variant
from cap_core.models.language_model import LanguageModel
from cap_core.text.tokens import Span


class Grouping(NamedTuple):
    """A prompt, the spans that tile it, and its answer. With no spans, it is only run unpooled."""

    ids: Ids
    spans: tuple[Span, ...]
    answer: Answer
    mask: int | None = None

    @property
    def pools(self) -> bool:
        return 0 < len(self.spans) < len(self.ids)


EditsFor = Callable[[Grouping], Sequence[Edit]]


def pooling_at(
    layers: Sequence[int], protocols: Sequence[str], variant: Variant = PLAIN
) -> EditsFor:
    """Pool a grouping's spans at each layer in turn, by each protocol."""

    def edits_for(grouping: Grouping) -> list[Edit]:
        settings = product(layers, protocols) if grouping.pools else ()
        return [Pool(layer, grouping.spans, protocol, variant) for layer, protocol in settings]

    return edits_for


def score_all(
    model: LanguageModel,
    groupings: Iterable[Grouping],
    edits_for: EditsFor = lambda _: (),
    tick: Tick = lambda: None,
) -> Iterator[tuple[Grouping, list[Score]]]:
    """Each distinct grouping with its scores: unedited, and then under each of its edits alone.

    ``tick`` is called after each batch.
    """
    edits = {grouping: edits_for(grouping) for grouping in groupings}

    def runs() -> Iterator[Run]:
        for (ids, _, answer, mask), own in edits.items():
            yield Run(ids, (), (answer,), mask)
            yield from (Run(ids, (edit,), (answer,), mask) for edit in own)

    def scores() -> Iterator[Score]:
        for batch in Engine(model).batches(runs()):
            tick()
            yield from (score for (score,) in batch)

    found = scores()
    for grouping, own in edits.items():
        yield grouping, list(islice(found, 1 + len(own)))
