"""The tokens that surround every prompt: a model's own, or those of a turn in a chat."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import tokenizers

from cap_core.base.errors import CapError
from cap_core.text.tokens import Span


class Framed(NamedTuple):
    """A prompt's own tokens and their characters, between the tokens of its frame."""

    before: tuple[int, ...]
    ids: tuple[int, ...]
    offsets: tuple[Span, ...]
    after: tuple[int, ...]


@dataclass(frozen=True)
class Frame:
    """Token ids that go before and after every prompt, and are never pooled."""

    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    encode: Callable[[str], Framed | None] = lambda prompt: None
    """A chat's own way to tokenise a prompt in its frame."""
    reply_joint: str = "none"


def private_copy(backend: tokenizers.Tokenizer, mask: str | None = None) -> tokenizers.Tokenizer:
    """Transformers' wrapper rewrites its backend's settings on every call. These stay put.

    Of the special tokens, only ``mask`` can be typed.
    """
    stored = backend.to_str()
    if mask:
        parts = json.loads(stored)
        for token in parts["added_tokens"]:
            token["special"] &= token["content"] != mask
        stored = json.dumps(parts)
    copied = tokenizers.Tokenizer.from_str(stored)
    copied.no_truncation()
    copied.no_padding()
    copied.encode_special_tokens = True  # a typed <|endoftext|> is ordinary text
    return copied


_MESSAGE, _REPLY = "\ue000message\ue000", "\ue000reply\ue000"
_DATE = "26 Jul 2024"
"""Llama 3's template otherwise names today's date, and no result could be made twice."""


def chat_frame(name: str, tokenizer: Any) -> Frame:
    """Transformers renders the template in Jinja's sandbox, where the user's text is only data."""
    if not tokenizer.chat_template:
        raise CapError(f"{name} has no chat template. Use an instruct model, or leave it off.")

    def render(*turns: str) -> str:
        roles = zip(("user", "assistant"), turns, strict=False)
        try:
            text: str = tokenizer.apply_chat_template(
                [{"role": role, "content": turn} for role, turn in roles],
                tokenize=False,
                add_generation_prompt=len(turns) == 1,
                date_string=_DATE,
            )
            return text
        except Exception as error:  # a template can raise anything
            raise unfit(error) from None

    def unfit(why: object) -> CapError:
        return CapError(
            f"The chat template of {name} cannot hold one user message ({why}). Leave it off."
        )

    if len(parts := render(_MESSAGE).split(_MESSAGE)) != 2:
        raise unfit("it does not write the message once")
    before, after = parts
    backend = private_copy(tokenizer.backend_tokenizer)
    backend.encode_special_tokens = False
    special = [t.content for t in backend.get_added_tokens_decoder().values() if t.special]

    def encode(prompt: str) -> Framed | None:
        """The turn is tokenised whole, as a word's token depends on what comes before it."""
        if any(token in prompt for token in special):
            return None  # whole, it would be obeyed and not read
        text = render(prompt)
        start, end = len(before), len(text) - len(after)
        skipped = prompt.find(text[start:end])  # many templates trim the message
        if skipped < 0 or not (text.startswith(before) and text.endswith(after)):
            raise unfit("it rewrites this prompt")
        encoding = backend.encode(text, add_special_tokens=False)
        ids, offsets = tuple(encoding.ids), encoding.offsets
        first = next((n for n, (_, b) in enumerate(offsets) if b > start), len(ids))
        last = next((n for n, (a, b) in enumerate(offsets) if a >= end and b > end), len(ids))
        shift = skipped - start
        own = tuple((max(a, start) + shift, min(b, end) + shift) for a, b in offsets[first:last])
        return Framed(ids[:first], ids[first:last], own, ids[last:])

    spaced = False
    with suppress(CapError):
        spaced = f"{after} {_REPLY}" in render(_MESSAGE, _REPLY)  # as after Llama 2's [/INST]
    start, end = (tuple(backend.encode(part, add_special_tokens=False).ids) for part in parts)
    return Frame(start, end, encode, "space" if spaced else "none")
