"""Tokenise what a user typed as text, even where it spells one of the model's special tokens."""

import json
import re
from collections.abc import Collection

import tokenizers
from tokenizers import models, pre_tokenizers

_SENTINEL = re.compile(r"<extra_id_\d+>")


def private_copy(
    backend: tokenizers.Tokenizer, blank: str | None = None, as_text: Collection[str] = ()
) -> tokenizers.Tokenizer:
    """A copy that threads can share, since Transformers resets the original on every call.

    Args:
        blank: The one special token that can be typed.
        as_text: Added tokens that are to be read as text, although they are not marked as special.
    """
    stored = backend.to_str()
    if blank or as_text:
        parts = json.loads(stored)
        for token in parts["added_tokens"]:
            special = token["special"] or token["content"] in as_text
            token["special"] = special and token["content"] != blank
        stored = json.dumps(parts)
    copied = tokenizers.Tokenizer.from_str(stored)
    copied.no_truncation()
    copied.no_padding()
    copied.encode_special_tokens = True  # a typed <|endoftext|> is ordinary text
    if isinstance(copied.model, models.Unigram):
        added = copied.get_added_tokens_decoder().values()
        names = {token.content for token in added if token.special}
        pieces = (piece.removeprefix("▁") for piece in copied.get_vocab())
        names.update(filter(_SENTINEL.fullmatch, pieces))  # mT5 does not mark these as special
        _break_up(copied, names - {(blank or "").removeprefix("▁")})
    return copied


def _break_up(backend: tokenizers.Tokenizer, names: Collection[str]) -> None:
    """Cut the text after the first character of each of these names.

    A Unigram vocabulary, such as T5's or XLM-RoBERTa's, also holds the special tokens as ordinary
    pieces, and would find a typed </s> among those.
    """
    cuts = [f"{re.escape(name[0])}(?={re.escape(name[1:])})" for name in names if len(name) > 1]
    if cuts:
        split = pre_tokenizers.Split(tokenizers.Regex("|".join(cuts)), "merged_with_previous")
        steps = [step for step in (backend.pre_tokenizer, split) if step is not None]
        backend.pre_tokenizer = pre_tokenizers.Sequence(steps)


def first_unknown(backend: tokenizers.Tokenizer, text: str) -> str:
    """The first part of the text that the vocabulary lacks, if any."""
    names = ("[UNK]", "<unk>", getattr(backend.model, "unk_token", None) or "")
    if not (unknown := set(map(backend.token_to_id, names)) - {None}):
        return ""
    encoding = backend.encode(text, add_special_tokens=False)
    found = zip(encoding.ids, encoding.offsets, strict=True)
    return next((text[start:end] for token, (start, end) in found if token in unknown), "")
