"""A model's tokenizer, set up so that users' text stays text and threads can share it."""

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import takewhile
from typing import Any, NamedTuple

import tokenizers

from cap_core.base.errors import CapError, check_choice
from cap_core.base.notices import warn
from cap_core.text.joints import FIRST_RULE, continuation
from cap_core.text.prompts import MAX_TOKENS, Kind, check_prompt
from cap_core.text.tokens import Span, Tokens

_BATCH = 4096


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


def private_copy(backend: tokenizers.Tokenizer) -> tokenizers.Tokenizer:
    """Transformers' wrapper rewrites its backend's settings on every call. These stay put."""
    copied = tokenizers.Tokenizer.from_str(backend.to_str())
    copied.no_truncation()
    copied.no_padding()
    copied.encode_special_tokens = True  # a typed <|endoftext|> is ordinary text
    return copied


def first_unknown(backend: tokenizers.Tokenizer, text: str) -> str:
    """The first part of the text that the vocabulary lacks, if any."""
    names = ("[UNK]", "<unk>", getattr(backend.model, "unk_token", None) or "")
    if not (unknown := set(map(backend.token_to_id, names)) - {None}):
        return ""
    encoding = backend.encode(text, add_special_tokens=False)
    found = zip(encoding.ids, encoding.offsets, strict=True)
    return next((text[start:end] for token, (start, end) in found if token in unknown), "")


class Tokenizer:
    def __init__(self, name: str, tokenizer: Any, config: Any, kind: Kind = "causal") -> None:
        """From Transformers' fast tokenizer, and the config of the model with that name."""
        self._backend = private_copy(tokenizer.backend_tokenizer)
        self.kind = kind
        limit = getattr(config, "max_position_embeddings", None) or 0
        self.max_tokens: int = limit if 0 < limit < MAX_TOKENS else MAX_TOKENS
        own_id = tokenizer.bos_token_id
        self._start_id: int | None = (
            getattr(config, "bos_token_id", None) if own_id is None else own_id
        )
        self._chat_frame = cache(partial(_chat_frame, name, tokenizer))

        # Start tokens are kept. An end token is not: the answer is read at the last position.
        sample = self._backend.encode("a")
        count = len(list(takewhile(bool, sample.special_tokens_mask)))
        self._own_start = tuple(sample.ids[:count])
        self._lead = sample.ids[count]
        self.frame = Frame(self._own_start)
        self._added: tuple[int, ...] = ()
        self._n_dropped = 0
        self._token_text = cache(self.decode)

    def framed(self, start_token: str = "tokenizer", chat_template: bool = False) -> "Tokenizer":
        """The same tokenizer, with a start token forced on or off, or inside a chat's user turn."""
        check_choice("start token", start_token, ("tokenizer", "on", "off"))
        frame = self._chat_frame() if chat_template else Frame(self._own_start)
        start = self._own_start or (() if self._start_id is None else (self._start_id,))
        has_start = frame.before[: len(start)] == start
        if start_token == "on" and not start:
            raise CapError("This model has no start-of-text token. Leave --start-token out.")
        framed = copy.copy(self)
        framed._added = start if start_token == "on" and not has_start else ()
        framed._n_dropped = len(start) if start_token == "off" and has_start else 0
        framed.frame = replace(frame, before=framed._started(frame.before))
        return framed

    def _started(self, before: tuple[int, ...]) -> tuple[int, ...]:
        return self._added + before[self._n_dropped :]

    def encode(self, prompt: str) -> Tokens:
        check_prompt(prompt)
        whole = self.frame.encode(prompt)
        before, own, offsets, after = whole or self.in_pieces(prompt)
        before = self._started(before) if whole else before
        if not own:
            raise CapError("The model's tokenizer finds nothing in the prompt. Type a word.")
        self.check_length(len(ids := before + own + after))
        opening, closing = (tuple(map(self._token_text, part)) for part in (before, after))
        return Tokens(prompt, ids, opening, offsets, closing)

    def in_pieces(self, prompt: str) -> Framed:
        """The prompt tokenised apart from its frame."""
        own = self._backend.encode(prompt, add_special_tokens=False)
        return Framed(self.frame.before, tuple(own.ids), tuple(own.offsets), self.frame.after)

    def unknown_in(self, text: str) -> str:
        return first_unknown(self._backend, text)

    def check_length(self, n_tokens: int) -> None:
        if n_tokens > self.max_tokens:
            raise CapError(
                f"The prompt has {n_tokens:,} tokens, and the limit is {self.max_tokens:,}. "
                "Shorten it."
            )

    def target_ids(
        self, prompts: Sequence[str], targets: Sequence[str], joint: str = "auto"
    ) -> list[tuple[int, ...]]:
        """The tokens that each target adds to its prompt. In a chat, it opens the model's turn.

        One that would change the prompt's last token is tokenised alone, and has no tokens unless
        that gives exactly one.
        """
        if self.frame.after:
            prompts, targets = ["\n"] * len(prompts), [target.strip() for target in targets]
            joint = self.frame.reply_joint if joint == "auto" else joint
        written = [continuation(p, t, joint) for p, t in zip(prompts, targets, strict=True)]
        found = self._added_by(prompts, written)
        merged = [n for n, ids in enumerate(found) if not ids and joint != FIRST_RULE]
        alone = self._added_by(["\n"] * len(merged), [written[n] for n in merged])
        cut = {n: ids for n, ids in zip(merged, alone, strict=True) if len(ids) == 1}
        for n in list(cut)[:1]:
            warn(
                f"The model would write {prompts[n][-30:] + written[n]!r} with no break between "
                f"tokens where the target starts (targets like this: {len(cut):,}). It is scored "
                "after the prompt's own tokens, where the model may not expect it. To avoid that, "
                "end the prompt earlier."
            )
        return [cut.get(n, ids) for n, ids in enumerate(found)]

    def _added_by(self, prompts: Sequence[str], endings: Sequence[str]) -> list[tuple[int, ...]]:
        found: list[tuple[int, ...]] = []
        for start in range(0, len(prompts), _BATCH):
            part = slice(start, start + _BATCH)
            whole = [a + b for a, b in zip(prompts[part], endings[part], strict=True)]
            before = self._backend.encode_batch_fast(list(prompts[part]), add_special_tokens=False)
            after = self._backend.encode_batch_fast(whole, add_special_tokens=False)
            for short, long in zip(before, after, strict=True):
                kept = long.ids[: len(short)] == short.ids
                found.append(tuple(long.ids[len(short) :]) if kept else ())
        return found

    def decode(self, token_id: int) -> str:
        """A token as it reads in running text, leading space included."""
        # Decoded after another token, because SentencePiece drops the space that opens a text.
        lead = self._backend.decode([self._lead], skip_special_tokens=False)
        text: str = self._backend.decode([self._lead, token_id], skip_special_tokens=False)
        return text[len(lead) :] or f"<{token_id}>"


_MESSAGE, _REPLY = "\ue000message\ue000", "\ue000reply\ue000"
_DATE = "26 Jul 2024"
"""Llama 3's template otherwise names today's date, and no result could be made twice."""


def _chat_frame(name: str, tokenizer: Any) -> Frame:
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
