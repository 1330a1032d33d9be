"""Continue the beginning of a word to its end.

A model often begins a word with a fragment, such as "f". That is continued greedily until the next
token would not belong to the word. The one exception is a lone letter, which goes on if it is
likelier to go on than to end.
"""

from string import ascii_letters

from torch import Tensor

from cap_core.engine.reads import Ids, Writing
from cap_core.models.tokenizer import Tokenizer
from cap_core.pooling.live.questions import Word
from cap_core.text.words import continues_word, is_word, may_go_on

MOST_TOKENS = 8
"""In one word."""
_WEIGHED = 500
"""How many of the likeliest next tokens decide whether a lone letter is a word."""


class WordEnding(Writing):
    """Writes to the end of the last word in ``begun``.

    Args:
        prompt_length: In tokens.
        probability: That of ``begun``.
        least: The word is given up once its probability falls below this.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        prompt_length: int,
        begun: Ids,
        probability: float = 1.0,
        least: float = 0.0,
    ) -> None:
        self.begun = begun
        self.n_tokens = MOST_TOKENS
        self._tokenizer, self._prompt_length, self._least = tokenizer, prompt_length, least
        self._probabilities = {begun: probability}
        starts = (n for n in range(len(begun)) if may_go_on(tokenizer.decode(*begun[n:])))
        self._start = next(starts, 0)
        """How many tokens lie before the word."""

    def is_finished(self, written: Ids, tokenizer: Tokenizer) -> bool:
        given_up = self._probabilities[written] < self._least
        return given_up or not self._is_open(written) or not self._has_room(written)

    def choose(self, written: Ids, logits: Tensor, tokenizer: Tokenizer) -> int | None:
        chances, text = logits.softmax(-1), self._text(written)
        token = int(chances.argmax())
        if is_letter(text.strip()) and not self._starts_with_letter(token):
            # Its ways to go on are so many that a full stop may beat each, though not all together.
            best = chances.topk(min(_WEIGHED, len(chances)))
            tokens = best.indices.tolist()
            onward = [n for n, each in enumerate(tokens) if self._starts_with_letter(each)]
            if best.values[onward].sum() > best.values.sum() / 2:
                token = tokens[onward[0]]
        longer = (*written, token)
        if token in tokenizer.end_ids or not continues_word(text, self._text(longer)):
            return None
        self._probabilities[longer] = self._probabilities[written] * float(chances[token])
        return token

    def word(self, written: Ids) -> Word | None:
        """From what the engine gave. It has all the written tokens, but for a closing hyphen."""
        if self._probabilities[written] < self._least:
            return None
        for end in range(len(written), len(self.begun) - 1, -1):
            ids = written[:end]
            has_room = self._has_room(ids)
            if end == self._start + 1 or is_word(self._text(ids)) or not has_room:
                whole = has_room or not self._is_open(ids)
                return Word(ids, self._tokenizer.decode(*ids), self._probabilities[ids], whole)
        return None

    def _text(self, written: Ids) -> str:
        return self._tokenizer.decode(*written[self._start :])

    def _is_open(self, written: Ids) -> bool:
        return self._tokenizer.kind != "masked" and may_go_on(self._text(written))

    def _has_room(self, written: Ids) -> bool:
        fits = self._prompt_length + len(written) <= self._tokenizer.max_tokens
        return fits and len(written) - self._start < MOST_TOKENS

    def _starts_with_letter(self, token: int) -> bool:
        return is_letter(self._tokenizer.token_text(token)[:1])


def is_letter(text: str) -> bool:
    return len(text) == 1 and text in ascii_letters
