"""Whether a space goes between a prompt and its target. See docs/guides/own-question.md."""

import re
import unicodedata

from cap_core.text.language_warnings import UNSPACED

JOINTS = {
    "auto": "a space, except after an opening quote and inside the likes of 100%, $5 and don't",
    "space": "always a space",
    "none": "nothing but a space that you typed",
}
PAPERS_RULE = "paper"
"""For a task's prompts, which end in an opening quote. Its target follows with no space."""
AS_TYPED = "as typed"
"""For an answer whose white space is all meant, such as the rest of a sentence."""

_CLITIC = r"(?:t|s|re|ve|ll|d|m)\b"
_ATTACHED = re.compile(
    rf"(?:[-_/]|{UNSPACED}|[\u3000-\u303f\uff00-\uff60]|\b[cdjlmnt]['’])\0"
    rf"|\0(?:[.,;:!?)\]}}%‰°…”»]|-[^\W\d]|['’]{_CLITIC}|n['’]t\b|['’]$)"
    rf"|\w['’]\0{_CLITIC}|(?<![\d])(?<!\d )[$£€¥₹#]\0\d|\d\0(?:st|nd|rd|th)\b"
)
"""Matched against the prompt's end and the target's start, with a null between."""
_LETTERS = re.compile(r"([^\W\d_]+)\0([a-z]+)")
_SUFFIXES = ("ing", "ed", "ly", "ness", "ment", "tion")
_RARE = 2
"""On the Zipf scale, where it is one word in ten million, and each point is tenfold."""


def continuation(prompt: str, answer: str, joint: str = "auto") -> str:
    """The answer as it is written after the prompt."""
    if joint == AS_TYPED:
        return answer
    if joint == PAPERS_RULE:
        return answer.strip()
    typed_space, answer = answer.startswith(" "), answer.strip()
    return f" {answer}" if _needs_space(prompt, answer, typed_space, joint) else answer


def _needs_space(prompt: str, answer: str, typed_space: bool, joint: str) -> bool:
    if prompt.endswith(" "):
        return False
    if joint != "auto":
        return typed_space or joint != "none"
    if _ends_in_opener(prompt):
        return False
    if typed_space or prompt[-1].isspace():
        return typed_space
    closes_quote = answer.startswith('"') and prompt.count('"') % 2 == 1
    return not (
        closes_quote or _ATTACHED.search(_seam(prompt, answer)) or ends_word(prompt, answer)
    )


def _ends_in_opener(prompt: str) -> bool:
    """An opening bracket or quote. A straight quote opens if no word comes just before it."""
    if unicodedata.category(prompt[-1]) in ("Ps", "Pi"):
        return True
    return prompt[-1] in "\"'`" and not prompt[-2:-1].strip()


def ends_word(prompt: str, answer: str) -> bool:
    """Whether the two make an English word, of which one part is no word: unbeliev and able."""
    if not (parts := _LETTERS.search(_seam(prompt, answer))):
        return False
    from wordfreq import zipf_frequency

    stem, ending = parts.groups()
    alone, joined = zipf_frequency(stem, "en"), zipf_frequency(stem + ending, "en")
    if ending in _SUFFIXES:
        return joined >= _RARE
    return alone < _RARE and joined >= max(_RARE + 0.5, alone + 1)


def _seam(prompt: str, answer: str) -> str:
    return f"{prompt[-30:]}\0{answer[:30]}"
