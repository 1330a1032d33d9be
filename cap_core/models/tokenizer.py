"""A model's tokenizer, set up so that users' text stays text and threads can share it."""

import copy
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import takewhile
from typing import Any

from cap_core.base.errors import CapError, check_choice
from cap_core.base.notices import warn
from cap_core.models.frames import Frame, Framed, chat_frame
from cap_core.models.plain_text import first_unknown, private_copy
from cap_core.text.prompts import MASK, MAX_TOKENS, Kind, check_prompt
from cap_core.text.target_spacing import AS_TYPED, PAPERS_RULE, continuation
from cap_core.text.tokens import Tokens

_BATCH = 4096


def _blank_token(name: str, tokenizer: Any, kind: Kind) -> str | None:
    """The vocabulary's name for the blank: a masked model's mask, or T5's first sentinel."""
    if kind == "encoder-decoder":
        return _sentinel(tokenizer, 0)
    if kind == "masked" and not tokenizer.mask_token:
        raise CapError(f"The tokenizer of {name} has no mask token. Choose another model.")
    return tokenizer.mask_token if kind == "masked" else None


def _sentinel(tokenizer: Any, number: int) -> str | None:
    """T5 learned to fill numbered blanks. In mT5's vocabulary, each begins with a space."""
    spellings = (f"▁<extra_id_{number}>", f"<extra_id_{number}>")
    known = tokenizer.backend_tokenizer.token_to_id
    return next((spelling for spelling in spellings if known(spelling) is not None), None)


def _named_start(tokenizer: Any, kind: Kind, config: Any) -> tuple[int, ...]:
    """A start token that the tokenizer knows but does not add. T5's encoder never saw one."""
    named = (tokenizer.bos_token_id, getattr(config, "bos_token_id", None))
    known = [token for token in named if token is not None]
    return () if kind == "encoder-decoder" else tuple(known[:1])


def _end_ids(tokenizer: Any, kind: Kind, configs: Sequence[Any]) -> set[int]:
    """Every token that ends a text or a turn. Models name these in different files."""
    ends = [tokenizer.eos_token_id]
    for config in configs:
        named = getattr(config, "eos_token_id", None)
        ends += named if isinstance(named, list | tuple) else [named]
    if kind == "encoder-decoder" and (next_blank := _sentinel(tokenizer, 1)):
        ends.append(tokenizer.backend_tokenizer.token_to_id(next_blank))
    return {token for token in ends if token is not None}


class Tokenizer:
    def __init__(
        self, name: str, tokenizer: Any, config: Any, kind: Kind = "causal", generation: Any = None
    ) -> None:
        """From Transformers' fast tokenizer, and the model's config and generation config."""
        self.kind, self._name = kind, name
        self._blank = _blank_token(name, tokenizer, kind)
        self._backend = private_copy(tokenizer.backend_tokenizer, self._blank)
        self._blank_id = self._backend.token_to_id(self._blank) if self._blank else None
        outer, config = config, config.get_text_config()  # they differ in a multimodal model
        self.end_ids = _end_ids(tokenizer, kind, [outer, config, generation])
        limit = getattr(config, "max_position_embeddings", None) or 0
        if kind == "masked":  # RoBERTa spends two of its positions on padding
            limit = min(limit, tokenizer.model_max_length)
        self.max_tokens: int = limit if 0 < limit < MAX_TOKENS else MAX_TOKENS
        self.has_chat_template = bool(tokenizer.chat_template)
        self._chat_frame = cache(partial(chat_frame, name, tokenizer))

        # A decoder gets no end token, as its answer is read at the last position.
        sample = self._backend.encode("a")
        count = len(list(takewhile(bool, sample.special_tokens_mask)))
        own_start = tuple(sample.ids[:count])
        n_ends = len(list(takewhile(bool, reversed(sample.special_tokens_mask))))
        own_end = () if kind == "causal" else tuple(sample.ids[len(sample) - n_ends :])
        self._lead = sample.ids[count]
        self.frame = self._own_frame = Frame(own_start, own_end)
        self.start = own_start or _named_start(tokenizer, kind, config)
        """The tokens that can start a text. Some models have none."""
        self._in_chat = False
        self._prefill = ""
        self._prefill_ids: tuple[int, ...] = ()
        self._added: tuple[int, ...] = ()
        self._n_dropped = 0
        self.token_text = cache(self.decode)

    def framed(
        self, start_token: str = "tokenizer", chat_template: bool = False, prefill: str = ""
    ) -> "Tokenizer":
        """The same tokenizer, with a start token forced on or off, or inside a chat's user turn.

        ``auto`` depends on the spans, so its caller settles it. Until then it is ``tokenizer``.
        ``prefill`` is how the chat's reply begins. Its tokens follow every prompt, unpooled.
        """
        check_choice("start token", start_token, ("auto", "tokenizer", "on", "off"))
        frame = self._chat_frame() if chat_template else self._own_frame
        start = self.start
        has_start = frame.before[: len(start)] == start
        if start_token == "on" and not start:
            raise CapError("This model has no start-of-text token. Leave --start-token out.")
        framed = copy.copy(self)
        framed._in_chat = chat_template and bool(frame.after)
        framed._added = start if start_token == "on" and not has_start else ()
        framed._n_dropped = len(start) if start_token == "off" and has_start else 0
        framed._prefill = prefill.lstrip()
        framed._prefill_ids = ()
        if prefill:
            framed._prefill_ids = self._added_by(["\n"], [framed._reply_so_far(frame)])[0]
        before, after = framed._started(frame.before), frame.after + framed._prefill_ids
        framed.frame = replace(frame, before=before, after=after)
        return framed

    def _reply_so_far(self, frame: Frame) -> str:
        """The prefill as the model writes it. A closing space is left to the answer's token."""
        space = " " if frame.reply_joint == "space" else ""
        return space + self._prefill.rstrip(" ")

    def _started(self, before: tuple[int, ...]) -> tuple[int, ...]:
        return self._added + before[self._n_dropped :]

    def encode(self, prompt: str) -> Tokens:
        check_prompt(prompt)
        if self.frame.encode:
            before, own, offsets, after = self.frame.encode(prompt)
            before, after = self._started(before), after + self._prefill_ids
        else:
            before, own, offsets, after = self._in_own_frame(prompt)
        if not own:
            raise CapError("The model's tokenizer finds nothing in the prompt. Type a word.")
        self.check_length(len(ids := before + own + after))
        opening, closing = (tuple(map(self.token_text, part)) for part in (before, after))
        if self.kind != "causal":  # WordPiece decodes a space before each of them
            opening, closing = (tuple(map(str.strip, part)) for part in (opening, closing))
        mask = ids.index(self._blank_id) if self._blank_id in ids else None
        return Tokens(prompt, ids, opening, offsets, closing, mask)

    def _in_own_frame(self, prompt: str) -> Framed:
        """Outside a chat, the prompt is tokenised alone and put between the frame's tokens."""
        text, blank_at = prompt, len(prompt)
        if self._blank and len(parts := self.around_mask(prompt)) == 2:
            before, after = parts
            blank = self._blank.replace("▁", "" if before.endswith(" ") else " ")
            text, blank_at = before + blank + after, len(before)

        def in_prompt(at: int) -> int:
            """The model may spell its blank at another length than the user did."""
            return at if at <= blank_at else max(blank_at, at + len(prompt) - len(text))

        own = self._backend.encode(text, add_special_tokens=False)
        offsets = tuple((in_prompt(start), in_prompt(end)) for start, end in own.offsets)
        return Framed(self.frame.before, tuple(own.ids), offsets, self.frame.after)

    def token_starts(self, text: str) -> list[int]:
        """The character at which each token begins, in a text of any length."""
        return [start for start, _ in self._backend.encode(text, add_special_tokens=False).offsets]

    def around_mask(self, prompt: str) -> list[str]:
        """The text before and after the blank. For T5, which needs none, it may be one text."""
        own_spelling = (self._blank or MASK).removeprefix("▁")
        parts = re.split(f"{re.escape(MASK)}|{re.escape(own_spelling)}", prompt)
        if len(parts) > 2:
            raise CapError(
                f"{self._name} fills one blank, and the prompt has {len(parts) - 1}. "
                f"Write {MASK} once, where the answer goes."
            )
        if len(parts) == 1 and self.kind == "masked":
            raise CapError(
                f"{self._name} is a masked model, which fills a blank, and the prompt has none. "
                f"Write {MASK} once, where the answer goes. "
                f"Or add it to every prompt with --template '{{}} {MASK}.'"
            )
        return parts

    def answer_opening(self, ids: Sequence[int]) -> tuple[int, ...]:
        """What T5's decoder writes before its answer to this prompt: the blank, if there is one."""
        return tuple(token for token in ids if token == self._blank_id)

    def unknown_in(self, text: str) -> str:
        """The first part of the text that the vocabulary lacks. A blank is not read as text."""
        return first_unknown(self._backend, text.replace(MASK, " ") if self._blank else text)

    def check_length(self, n_tokens: int, what: str = "prompt") -> None:
        if n_tokens > self.max_tokens:
            raise CapError(
                f"The {what} has {n_tokens:,} tokens, and the limit is {self.max_tokens:,}. "
                "Shorten it."
            )

    def target_ids(
        self,
        prompts: Sequence[str],
        targets: Sequence[str],
        joint: str = "auto",
        any_length: bool = False,
    ) -> list[tuple[int, ...]]:
        """The tokens that each target adds to its prompt, puts in its blank, or opens a reply with.

        One that would change the prompt's last token is tokenised alone. Unless ``any_length``, it
        then has no tokens if that gives several.
        """
        if self.kind == "encoder-decoder":
            return self._added_by([""] * len(prompts), [target.strip() for target in targets])
        if self.kind == "masked":
            befores = [self.around_mask(prompt)[0] for prompt in prompts]
            filled = [
                f" {target.strip()}" if before.endswith(" ") else target.strip()
                for before, target in zip(befores, targets, strict=True)
            ]
            return self._added_by([before.rstrip(" ") for before in befores], filled)
        if self._prefill:
            prompts = ["\n" + self._reply_so_far(self.frame)] * len(prompts)
            if self._prefill.endswith(" "):
                targets = [" " + target.removeprefix(" ") for target in targets]
            if joint == PAPERS_RULE:  # which is for prompts that end in an opening quote
                joint = "auto"
        elif self._in_chat:
            prompts = ["\n"] * len(prompts)
            if joint != AS_TYPED:
                targets = [target.strip() for target in targets]
            if joint == "auto":
                joint = self.frame.reply_joint
        written = [continuation(p, t, joint) for p, t in zip(prompts, targets, strict=True)]
        found = self._added_by(prompts, written)
        if joint == PAPERS_RULE:
            return found
        merged = [number for number, ids in enumerate(found) if not ids]
        alone = self._added_by(["\n"] * len(merged), [written[number] for number in merged])
        cut = []
        for number, ids in zip(merged, alone, strict=True):
            if len(ids) == 1 or (ids and any_length):
                found[number] = ids
                cut.append(prompts[number][-30:] + written[number])
        if cut:
            warn(
                f"The model would write {cut[0]!r} with no break between tokens where the target "
                f"starts (targets like this: {len(cut):,}). It is scored after the prompt's own "
                "tokens, where the model may not expect it. To avoid that, end the prompt earlier."
            )
        return found

    def _added_by(self, prompts: Sequence[str], endings: Sequence[str]) -> list[tuple[int, ...]]:
        """The tokens that each ending adds. Empty where it changes its prompt's own tokens."""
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

    def decode(self, *ids: int) -> str:
        """Tokens as they read in running text, leading space included."""
        # Decoded after another token, because SentencePiece drops the space that opens a text.
        lead = self._backend.decode([self._lead], skip_special_tokens=False)
        text: str = self._backend.decode([self._lead, *ids], skip_special_tokens=False)
        return text[len(lead) :] or "".join(f"<{token}>" for token in ids)
