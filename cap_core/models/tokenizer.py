"""A model's tokenizer, set up so that users' text stays text and threads can share it."""

from collections.abc import Sequence
from itertools import takewhile

import tokenizers

from cap_core.errors import CapError
from cap_core.text.prompts import check_prompt
from cap_core.text.tokens import Tokens

_BATCH = 4096


def private_copy(backend: tokenizers.Tokenizer) -> tokenizers.Tokenizer:
    """Transformers' wrapper rewrites its backend's settings on every call. These stay put."""
    copy = tokenizers.Tokenizer.from_str(backend.to_str())
    copy.no_truncation()
    copy.no_padding()
    copy.encode_special_tokens = True  # a typed <|endoftext|> is ordinary text
    return copy


class Tokenizer:
    def __init__(self, backend: tokenizers.Tokenizer, max_tokens: int) -> None:
        self._backend = private_copy(backend)
        self.max_tokens = max_tokens

        # Start tokens are kept. An end token is not: the answer is read at the last position.
        sample = self._backend.encode("a")
        count = len(list(takewhile(bool, sample.special_tokens_mask)))
        self._start_ids = tuple(sample.ids[:count])
        self._start_tokens = tuple(sample.tokens[:count])
        self._lead = sample.ids[count]

    def encode(self, prompt: str) -> Tokens:
        check_prompt(prompt)
        encoding = self._backend.encode(prompt, add_special_tokens=False)
        if not encoding.ids:
            raise CapError("The model's tokenizer finds nothing in the prompt. Type a word.")
        ids = self._start_ids + tuple(encoding.ids)
        if len(ids) > self.max_tokens:
            raise CapError(
                f"The prompt has {len(ids):,} tokens, and the limit is {self.max_tokens:,}. "
                "Shorten it."
            )
        return Tokens(prompt, ids, self._start_tokens, tuple(encoding.offsets))

    def next_ids(self, prompts: Sequence[str], endings: Sequence[str]) -> list[int | None]:
        """The one token that each ending adds to its prompt.

        None where it adds several, or merges with the prompt's last token.
        """
        found: list[int | None] = []
        for start in range(0, len(prompts), _BATCH):
            part = slice(start, start + _BATCH)
            whole = [a + b for a, b in zip(prompts[part], endings[part], strict=True)]
            before = self._backend.encode_batch_fast(list(prompts[part]), add_special_tokens=False)
            after = self._backend.encode_batch_fast(whole, add_special_tokens=False)
            for short, long in zip(before, after, strict=True):
                found.append(long.ids[-1] if long.ids and long.ids[:-1] == short.ids else None)
        return found

    def decode(self, token_id: int) -> str:
        """A token as it reads in running text, leading space included."""
        # Decoded after another token, because SentencePiece drops the space that opens a text.
        lead = self._backend.decode([self._lead], skip_special_tokens=False)
        text: str = self._backend.decode([self._lead, token_id], skip_special_tokens=False)
        return text[len(lead) :] or f"<{token_id}>"
