"""The spans that a person made by hand on the page Live.

The page's view holds the place where each span ends, counted in the prompt's own tokens, so a start
token does not move them. An end at 0 says that the page had put a start token first when they were
made. It then stays, so that pressing a cell of the map opens the very run that the cell shows.
"""

from collections.abc import Iterable, Mapping

from cap_core.text.span_transfer import carried
from cap_core.text.tokens import Span, Tokens, spans_from_ends

from ...widgets import state

_PARAMETERS = ("ends", "ends2")
"""For the first model's tokens and the second's. Only the one that was edited last is set."""


def exist() -> bool:
    return any(state.get(name) for name in _PARAMETERS)


def follow_start_token() -> bool:
    """Whether they were made after a start token that the page had added."""
    return any(state.get(name).startswith("0-") for name in _PARAMETERS)


def forget() -> None:
    state.forget(*_PARAMETERS)


def keep(ends: Iterable[int], tokens: Tokens, side: int, start_added: bool) -> None:
    """Put the spans that end at ``ends`` in the view. ``side`` says whose ``tokens`` they are."""
    n_start = len(tokens.start_tokens)
    own = sorted(end - n_start for end in ends if 0 < end - n_start <= len(tokens.offsets))
    written = "-".join(map(str, [0, *own] if start_added else own))
    state.update(**{_PARAMETERS[side]: written, _PARAMETERS[1 - side]: None})
    state.memory()["spans made on"] = written, tokens


def spans_in(tokens: Mapping[int, Tokens], side: int) -> tuple[Span, ...] | None:
    """Those of one model, given each model's tokens. Both models pool the same text."""
    for source, source_tokens in tokens.items():
        if spans := _made_in(source_tokens, source):
            return carried(spans, source_tokens, tokens[side])
    return None


def _made_in(tokens: Tokens, side: int) -> tuple[Span, ...] | None:
    """If the prompt or the model has changed since they were made, they follow their words."""
    written = state.get(_PARAMETERS[side])
    last_written, last_tokens = state.memory().get("spans made on", (None, None))
    made_on = last_tokens if written == last_written else tokens
    if not (spans := _read(written, made_on)):
        return None
    if (made_on.text, made_on.offsets) == (tokens.text, tokens.offsets):
        state.memory()["spans made on"] = written, tokens
        return _read(written, tokens)
    spans = carried(spans, made_on, tokens)
    if len(spans) == len(tokens):  # none of their words is left
        forget()
        return None
    keep((end for _, end in spans), tokens, side, follow_start_token())
    return spans


def _read(written: str, tokens: Tokens) -> tuple[Span, ...] | None:
    """None if the ends do not fit these tokens, as in a link that was cut short."""
    n_start, n_own = len(tokens.start_tokens), len(tokens.offsets)
    own_cuts = {str(cut - n_start): cut for cut in tokens.cuts() if 0 < cut - n_start <= n_own}
    given = set(written.split("-")) - {"0"}
    if not given <= own_cuts.keys() or str(n_own) not in given:
        return None
    fixed = set(tokens.cuts()).difference(own_cuts.values()) | tokens.mask_edges()
    return spans_from_ends(sorted(fixed.union(own_cuts[end] for end in given)))
