"""Find the layer from which each token is no longer needed.

A token is hidden from a block on, and the cost is KL(unhidden ‖ hidden), averaged over five later
predictions. Its merge layer is the lowest block from which that cost stays within a limit. So the
scan starts at the top, and leaves a token at the first cost above the limit.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from torch import Tensor
from torch.nn.functional import cross_entropy

from cap_core.engine.edits import Hide
from cap_core.engine.reads import Greedy, Ids, Logits
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.inside.decoders import encode
from cap_core.inside.results import Merges
from cap_core.models.language_model import LanguageModel

COST_LIMIT = 0.01
"""In nats."""
N_PREDICTIONS = 5

_RUNS_IN_A_STEP, _MOST_LAYERS_IN_A_STEP = 24, 6
"""When few tokens are left, each tries several layers at once. Some of those runs turn out to be
needless, but they cost less than the small batches that they save."""
_TEXTS_AT_ONCE = 24

TokenInText = tuple[Ids, int]
"""A text's ids, with its start token, and a position in them that six more ids follow."""


def find_merges(model: LanguageModel, text: str) -> Merges:
    *_, merges = scan_merges(model, text)
    return merges


def scan_merges(model: LanguageModel, text: str) -> Iterator[Merges]:
    """The tree after each step down the layers. Only the last one is ``finished``."""
    tokens = encode(model, text, "text", room=N_PREDICTIONS)
    first, end = tokens.own
    ids = continued(model, tokens.ids)
    merges = Merges(
        model=model.info.name,
        n_layers=model.n_layers,
        tokens=tokens.pieces()[first:end],
        layers=(),
        continuation=model.tokenizer.decode(*ids[end:]),
    )
    for layers, finished in _scan(model, [(ids, at) for at in range(first, end - 1)]):
        yield merges.model_copy(update={"layers": tuple(layers), "finished": finished})


def merge_layers(model: LanguageModel, tokens: Sequence[TokenInText]) -> list[int]:
    """The merge layers of chosen tokens, which may be of many texts."""
    found = []
    for start in range(0, len(tokens), _TEXTS_AT_ONCE):
        *_, (layers, _) = _scan(model, tokens[start : start + _TEXTS_AT_ONCE])
        found += layers
    return found


def continued(model: LanguageModel, ids: Ids) -> Ids:
    """A text's ids and then the model's own, so that its last tokens can be tested too."""
    writing = Greedy(N_PREDICTIONS, stop_at_end=False)
    [(written,)] = Engine(model).run([Run(ids, reads=(writing,))])
    return (*ids, *written)


def _tested_positions(hidden: int) -> range:
    return range(hidden + 2, hidden + 2 + N_PREDICTIONS)


class _Unhidden:
    """The predictions with nothing hidden. Neighbouring tokens share most of theirs."""

    def __init__(self, engine: Engine, tokens: Sequence[TokenInText]) -> None:
        wanted: dict[Ids, set[int]] = defaultdict(set)
        for ids, at in tokens:
            wanted[ids].update(_tested_positions(at))
        self._positions = {ids: tuple(sorted(own)) for ids, own in wanted.items()}
        runs = [Run(ids, reads=(Logits(own),)) for ids, own in self._positions.items()]
        self._probabilities: dict[Ids, Tensor] = {}
        self._entropies: dict[Ids, Tensor] = {}
        for run, (logits,) in zip(runs, engine.run(runs), strict=True):
            self._probabilities[run.ids] = probabilities = logits.softmax(-1)
            self._entropies[run.ids] = cross_entropy(logits, probabilities, reduction="none")

    def cost(self, token: TokenInText, hidden_logits: Tensor) -> float:
        """The mean KL divergence, which is the cross-entropy less the entropy."""
        ids, at = token
        first = self._positions[ids].index(_tested_positions(at)[0])
        rows = slice(first, first + N_PREDICTIONS)
        crossed = cross_entropy(hidden_logits, self._probabilities[ids][rows])
        return float(crossed - self._entropies[ids][rows].mean())


def _scan(model: LanguageModel, tokens: Sequence[TokenInText]) -> Iterator[tuple[list[int], bool]]:
    """After each step, the lowest layer that each token has passed, and whether all are done."""
    top = model.n_layers
    layers = [top] * len(tokens)
    if not tokens:
        yield layers, True
        return

    engine = Engine(model, keep=list(dict.fromkeys(ids for ids, _ in tokens)))
    engine.check([Hide(0, (0,))])
    unhidden = _Unhidden(engine, tokens)

    def hiding(token: TokenInText, layer: int) -> Run:
        ids, at = token
        return Run(ids, (Hide(layer, (at,)),), (Logits(tuple(_tested_positions(at))),))

    passing = list(range(len(tokens)))
    while passing:
        n_tried = min(max(1, _RUNS_IN_A_STEP // len(passing)), _MOST_LAYERS_IN_A_STEP)
        bottom = max(0, top - n_tried)
        tests = [(n, layer) for n in passing for layer in reversed(range(bottom, top))]
        found = chain.from_iterable(engine.batches(hiding(tokens[n], m) for n, m in tests))
        for (n, layer), (logits,) in zip(tests, found, strict=True):
            if layers[n] == layer + 1 and unhidden.cost(tokens[n], logits) <= COST_LIMIT:
                layers[n] = layer
        top = bottom
        passing = [n for n in passing if layers[n] == top > 0]
        yield list(layers), not passing
