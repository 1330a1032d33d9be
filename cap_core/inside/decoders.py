"""How the instruments give a text to a model: to a decoder only, and after its start token."""

import sys

from cap_core.base.errors import CapError
from cap_core.inside.options import MAX_TOKENS, check_text
from cap_core.models.language_model import LanguageModel
from cap_core.text.language_warnings import warn_of_unknown
from cap_core.text.tokens import Tokens


def token_limit(model: LanguageModel, room: int = 0) -> int:
    """The most tokens that a text may have, if the model must take ``room`` more after it."""
    return min(MAX_TOKENS, model.tokenizer.max_tokens - len(model.tokenizer.start) - room)


def encode(model: LanguageModel, text: str, what: str, room: int = 0) -> Tokens:
    """The text's tokens, after the start token if the model has one. Messages call it ``what``."""
    check_text(text, what)
    if model.kind != "causal":
        raise CapError(
            f"{model.info.name} is not a decoder: each of its tokens sees the whole text, so no "
            "token is the first to hold a whole span. Choose a model that writes left to right."
        )
    tokenizer = model.tokenizer.framed("on" if model.tokenizer.start else "tokenizer")
    limit = token_limit(model, room)
    tokenizer.max_tokens = sys.maxsize  # on this copy only, as its message would name a wrong limit
    tokens = tokenizer.encode(text)
    if (n_tokens := len(tokens.offsets)) > limit:
        raise CapError(f"The {what} has {n_tokens:,} tokens, and the limit is {limit}. Shorten it.")
    warn_of_unknown([text], tokenizer.unknown_in, model.info.name)
    return tokens
