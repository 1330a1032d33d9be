"""The tokens that a model's chat template puts around a user's message."""

from typing import Any

from cap_core.errors import CapError
from cap_core.models.tokenizer import Frame

_MESSAGE = "\ue000message\ue000"
_DATE = "26 Jul 2024"
"""Llama 3's template otherwise names today's date, and no result could be made twice."""


def chat_frame(name: str, tokenizer: Any) -> Frame:
    """Transformers renders the template in Jinja's sandbox. The user's text never enters it."""
    if not tokenizer.chat_template:
        raise CapError(f"{name} has no chat template. Use an instruct model, or leave it off.")
    try:
        text = tokenizer.apply_chat_template(
            [{"role": "user", "content": _MESSAGE}],
            tokenize=False,
            add_generation_prompt=True,
            date_string=_DATE,
        )
        before, after = text.split(_MESSAGE)
    except Exception as error:  # a template can raise anything
        raise CapError(
            f"The chat template of {name} cannot hold one user message ({error}). Leave it off."
        ) from None
    backend = tokenizer.backend_tokenizer
    return Frame(*(tuple(backend.encode(p, add_special_tokens=False).ids) for p in (before, after)))
