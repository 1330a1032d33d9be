"""A model's tokenizer, set up so that users' text stays text and threads can share it."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

import tokenizers

from cap_core.errors import CapError, check_choice
from cap_core.text.prompts import check_prompt, continuation
from cap_core.text.tokens import Tokens

_BATCH = 4096


@dataclass(frozen=True)
class Frame:
    """Token ids that go before and after every prompt, and are never pooled."""

    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()


def private_copy(backend: tokenizers.Tokenizer) -> tokenizers.Tokenizer:
    """Transformers' wrapper rewrites its backend's settings on every call. These stay put."""
    copied = tokenizers.Tokenizer.from_str(backend.to_str())
    copied.no_truncation()
    copied.no_padding()
    copied.encode_special_tokens = True  # a typed <|endoftext|> is ordinary text
    return copied


class Tokenizer:
    def __init__(
        self,
        backend: tokenizers.Tokenizer,
        max_tokens: int,
        start_id: int | None = None,
        chat_frame: Callable[[], Frame] = Frame,
    ) -> None:
        self._backend = private_copy(backend)
        self.max_tokens = max_tokens
        self._start_id = start_id
        self._chat_frame = chat_frame

        # Start tokens are kept. An end token is not: the answer is read at the last position.
        sample = self._backend.encode("a")
        count = len(list(takewhile(bool, sample.special_tokens_mask)))
        self._own_start = tuple(sample.ids[:count])
        self._lead = sample.ids[count]
        self._use(Frame(self._own_start))

    def framed(self, start_token: str = "tokenizer", chat_template: bool = False) -> "Tokenizer":
        """The same tokenizer, with a start token forced on or off, or inside a chat's user turn."""
        check_choice("start token", start_token, ("tokenizer", "on", "off"))
        frame = self._chat_frame() if chat_template else Frame(self._own_start)
        start = self._own_start or (() if self._start_id is None else (self._start_id,))
        has_start = frame.before[: len(start)] == start
        if start_token == "on" and not start:
            raise CapError("This model has no start-of-text token. Leave --start-token out.")
        if start_token == "on" and not has_start:
            frame = Frame(start + frame.before, frame.after)
        if start_token == "off" and has_start:
            frame = Frame(frame.before[len(start) :], frame.after)
        framed = copy.copy(self)
        framed._use(frame)
        return framed

    def _use(self, frame: Frame) -> None:
        self.frame = frame
        self._names = [tuple(map(self.decode, ids)) for ids in (frame.before, frame.after)]

    def encode(self, prompt: str) -> Tokens:
        check_prompt(prompt)
        encoding = self._backend.encode(prompt, add_special_tokens=False)
        if not encoding.ids:
            raise CapError("The model's tokenizer finds nothing in the prompt. Type a word.")
        ids = (*self.frame.before, *encoding.ids, *self.frame.after)
        self.check_length(len(ids))
        return Tokens(prompt, ids, self._names[0], tuple(encoding.offsets), self._names[1])

    def check_length(self, n_tokens: int) -> None:
        if n_tokens > self.max_tokens:
            raise CapError(
                f"The prompt has {n_tokens:,} tokens, and the limit is {self.max_tokens:,}. "
                "Shorten it."
            )

    def answer_ids(self, prompts: Sequence[str], answers: Sequence[str]) -> list[tuple[int, ...]]:
        """The tokens that each answer adds to its prompt; none if it merges with the last one.

        In a chat, the answer opens the model's turn.
        """
        if self.frame.after:
            prompts = ["\n"] * len(prompts)
        found: list[tuple[int, ...]] = []
        for start in range(0, len(prompts), _BATCH):
            part = slice(start, start + _BATCH)
            pairs = zip(prompts[part], answers[part], strict=True)
            whole = [prompt + continuation(prompt, answer) for prompt, answer in pairs]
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
