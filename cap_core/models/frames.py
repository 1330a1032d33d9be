"""The tokens that surround every prompt: a model's own, or those of a turn in a chat."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from cap_core.base.errors import CapError
from cap_core.models.plain_text import private_copy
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
    encode: Callable[[str], Framed] | None = None
    """A chat's own way to tokenise a prompt in its frame."""
    reply_joint: str = "none"


_MESSAGE, _REPLY = "\ue000message\ue000", "\ue000reply\ue000"

_TODAY = datetime(2024, 7, 26)
"""Many templates name today's date, and then no result could be made twice. This is Llama 3's."""
_FIXED_CLOCK = (
    "{% macro strftime_now(format) %}"
    "{% set date = namespace(text=format) %}"
    "{% for code, value in date_codes.items() %}"
    "{% set date.text = date.text.replace(code, value) %}"
    "{% endfor %}{{ date.text }}{% endmacro %}\n"
)
"""Goes before a template, and hides the clock that Transformers gives it.

It is written in Jinja because Transformers passes only plain data to a template, and no function.
"""


def chat_frame(name: str, tokenizer: Any) -> Frame:
    """One user's turn, and the opening of the reply up to where the answer begins."""
    if not tokenizer.chat_template:
        raise CapError(f"{name} has no chat template. Use an instruct model, or leave it off.")

    def unfit(why: object) -> CapError:
        return CapError(
            f"The chat template of {name} cannot hold one user message ({why}). Leave it off."
        )

    def render(*turns: str) -> str:
        try:
            return _render(tokenizer, turns)
        except Exception as error:  # a template can raise anything
            raise unfit(error) from None

    if len(parts := render(_MESSAGE).split(_MESSAGE)) != 2:
        raise unfit("it does not write the message once")
    before, after = parts
    obeying = private_copy(tokenizer.backend_tokenizer)
    obeying.encode_special_tokens = False
    opening, closing = (tuple(obeying.encode(p, add_special_tokens=False).ids) for p in parts)
    # Some tokens that steer a chat, such as Qwen's <think>, are not marked as special.
    controls = [
        token.content
        for token in obeying.get_added_tokens_decoder().values()
        if token.special or (token.content.strip() and token.content in before + after)
    ]
    reading = private_copy(tokenizer.backend_tokenizer, as_text=controls)

    def encode(prompt: str) -> Framed:
        if any(token in prompt for token in controls):  # within the turn, it would be obeyed
            alone = reading.encode(prompt, add_special_tokens=False)
            return Framed(opening, tuple(alone.ids), tuple(alone.offsets), closing)
        # The turn is tokenised whole, as a word's token depends on what comes before it.
        text = render(prompt)
        start, end = len(before), len(text) - len(after)
        skipped = prompt.find(text[start:end])  # many templates trim the message
        if skipped < 0 or not (text.startswith(before) and text.endswith(after)):
            raise unfit("it rewrites this prompt")
        encoding = obeying.encode(text, add_special_tokens=False)
        ids, offsets = tuple(encoding.ids), encoding.offsets
        first = next((n for n, (_, b) in enumerate(offsets) if b > start), len(ids))
        last = next((n for n, (a, b) in enumerate(offsets) if a >= end and b > end), len(ids))
        shift = skipped - start
        own = tuple((max(a, start) + shift, min(b, end) + shift) for a, b in offsets[first:last])
        return Framed(ids[:first], ids[first:last], own, ids[last:])

    spaced = False
    with suppress(CapError):
        spaced = f"{after} {_REPLY}" in render(_MESSAGE, _REPLY)  # as after Llama 2's [/INST]
    return Frame(opening, closing, encode, "space" if spaced else "none")


def _render(tokenizer: Any, turns: tuple[str, ...]) -> str:
    """A user's message and perhaps its reply, with a fixed date and with thinking off.

    Transformers renders the template in Jinja's sandbox, where the user's text is only data.
    """
    roles = zip(("user", "assistant"), turns, strict=False)
    text: str = tokenizer.apply_chat_template(
        [{"role": role, "content": turn} for role, turn in roles],
        chat_template=_FIXED_CLOCK + tokenizer.get_chat_template(),
        tokenize=False,
        add_generation_prompt=len(turns) == 1,
        date_codes=_date_codes(),
        date_string=_TODAY.strftime("%d %b %Y"),
        enable_thinking=False,
    )
    if text.rstrip().endswith("<think>"):  # with no switch, as in DeepSeek-R1, the thought is empty
        return text.rstrip() + "\n\n</think>\n\n"
    return text


def _date_codes() -> dict[str, str]:
    """What each of strftime's codes stands for. One such as ``%-d`` has no leading zero."""
    padded = {f"%{letter}": _TODAY.strftime(f"%{letter}") for letter in "aAbBcdDeFHIjmMpSTxXyYzZ"}
    return padded | {f"%-{letter}": str(int(padded[f"%{letter}"])) for letter in "deHIjmMS"}
