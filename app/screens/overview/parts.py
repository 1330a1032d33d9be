"""The parts of a sentence's view. Each is stored with an example, or else asked of the model.

The page draws what is known, and then waits for the first part that it missed. When that arrives
the page runs again, so the picture grows a part at a time.
"""

from collections.abc import Callable, Generator, Hashable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cap_core.base.errors import CapError
from cap_core.base.names import model_name
from cap_core.inside.options import HeadsOptions, MeaningOptions
from cap_core.inside.results import Heads, Meaning, Merges
from cap_core.inside.tree import token_tree
from cap_core.recipes.tree_examples import TreeExample
from cap_core.text.tokens import Span
from cap_core.text.tree import Parse

from ...runtime import loaders
from ...runtime.access import is_owner, listed_models
from ...runtime.model_queue import Stepwise
from ...widgets import state
from ...widgets.markup import notice
from ...widgets.model_loading import watch_model
from ...widgets.reruns import explaining
from ...widgets.waiting import in_turn

if TYPE_CHECKING:
    from cap_core.models.language_model import LanguageModel

T = TypeVar("T")
Steps = Generator[float, None, T]
"""Work for the models' queue, which yields its share done."""

MAX_TOKENS, MAX_CHARACTERS = 32, 200
"""Each token is a row of the picture, and others wait for the model while it is tested."""
_NOT_OFFERED = "This is not stored with the example, and this server does not run {}."


class _Missed(NamedTuple):
    key: Hashable
    doing: str
    steps: Callable[["LanguageModel"], Steps[Any]]
    slot: DeltaGenerator


class Parts:
    """Each method gives None for a part that has yet to arrive, whose progress will show there."""

    def __init__(self, model: str, text: str, example: TreeExample | None) -> None:
        self.model, self.text, self.example = model, text, example
        memory = state.memory()
        if memory.get("sentence") != (model, text):
            memory.update(sentence=(model, text), parts=_stored(example) if example else {})
        self._known: dict[Hashable, Any] = memory["parts"]
        self._missed: _Missed | None = None

    def merges(self) -> Merges | None:
        return self._get("merges", "Growing the tree…", partial(_merges, self.text))

    def parse(self) -> Parse | None:
        if self.example:
            return self.example.parse
        return loaders.parsed(self.text) if loaders.PARSER.result else None

    def token_meaning(self, end: int) -> Meaning | None:
        """That of the token which ends at this character. Every phrase that ends there has it."""
        leaves = token_tree(self._known["merges"]).leaves()
        token = next(leaf for leaf in leaves if leaf.text and leaf.characters[1] == end)
        steps = partial(_meaning, self.text, token.characters, "last")
        return self._get(("last", end), f"Reading at “{token.text}”…", steps)

    def mean_meaning(self, phrase: Span) -> Meaning | None:
        steps = partial(_meaning, self.text, phrase, "mean")
        return self._get(("mean", phrase), "Reading the mean…", steps)

    def heads(self, phrase: Span, options: HeadsOptions) -> Heads | None:
        steps = partial(_heads, self.text, phrase, options)
        return self._get(("heads", phrase, options), "Cutting each head…", steps)

    def wait_for_next(self) -> None:
        """Call this once the page is drawn. It reruns the page if a part arrives."""
        if self._missed:
            with self._missed.slot:
                explaining(partial(self._wait_for, self._missed))

    def _wait_for(self, missed: _Missed) -> None:
        if not is_owner() and self.model not in listed_models():
            notice(_NOT_OFFERED.format(model_name(self.model)))
            return
        model = loaders.language_model(self.model).result
        if model is None:
            watch_model(self.model, "model")
            return
        _check_length(model, self.text)
        key = "inside", self.model, model.info.revision, self.text, missed.key
        work = Stepwise(partial(missed.steps, model))
        if (part := in_turn(key, work, missed.doing, at_once=True)) is not None:
            self._known[missed.key] = part
            st.rerun()

    def _get(
        self, key: Hashable, doing: str, steps: Callable[["LanguageModel"], Steps[T]]
    ) -> T | None:
        if key in self._known:
            return cast(T, self._known[key])
        slot = st.empty()
        if self._missed is None:
            self._missed = _Missed(key, doing, steps, slot)
        return None


def _stored(example: TreeExample) -> dict[Hashable, Any]:
    known: dict[Hashable, Any] = {"merges": example.merges}
    known.update((("last", end), meaning) for end, meaning in example.last.items())
    known.update((("mean", phrase), meaning) for phrase, meaning in example.mean)
    asked = HeadsOptions(answer=example.settings.answer)
    known.update((("heads", phrase, asked), heads) for phrase, heads in example.heads)
    return known


def _check_length(model: "LanguageModel", text: str) -> None:
    if (n_tokens := len(model.tokenizer.encode(text).offsets)) > MAX_TOKENS:
        raise CapError(
            f"The sentence has {n_tokens} tokens, and this page takes {MAX_TOKENS}. Shorten it, or "
            "use the command line."
        )


def _merges(text: str, model: "LanguageModel") -> Steps[Merges]:
    from cap_core.inside.merges import scan_merges

    for merges in scan_merges(model, text):  # from the top layer down
        yield 1 - min(merges.layers, default=0) / merges.n_layers
    return merges


def _meaning(text: str, span: Span, protocol: str, model: "LanguageModel") -> Steps[Meaning]:
    from cap_core.inside.meaning import read_meanings

    [meaning] = read_meanings(model, text, [span], MeaningOptions(protocol=protocol))
    yield 1
    return meaning


def _heads(text: str, span: Span, options: HeadsOptions, model: "LanguageModel") -> Steps[Heads]:
    from cap_core.inside.heads import scan_heads

    for heads in scan_heads(model, text, span, options):
        yield len(heads.mlps) / heads.layer
    return heads
