"""The joint between a prompt and its target: a space, or none. See docs/guides/own-question.md."""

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


def continuation(prompt: str, answer: str, joint: str = "auto") -> str:
    """The answer as it is written after the prompt."""
    if joint == AS_TYPED:
        return answer
    if joint == PAPERS_RULE:
        return answer.strip()
    typed_space, answer, last = answer.startswith(" "), answer.strip(), prompt[-1]
    opens = unicodedata.category(last) in ("Ps", "Pi") or (
        last in "\"'`" and not prompt[-2:-1].strip()
    )
    if joint != "auto":
        attached = last == " " or (joint == "none" and not typed_space)
    elif typed_space or opens or last.isspace():
        attached = opens or last == " " or not typed_space
    else:
        closes = answer.startswith('"') and prompt.count('"') % 2 == 1
        attached = (
            closes or bool(_ATTACHED.search(_seam(prompt, answer))) or ends_word(prompt, answer)
        )
    return answer if attached else f" {answer}"


def ends_word(prompt: str, answer: str) -> bool:
    """Whether the two make an English word, of which one part is no word: unbeliev and able."""
    if not (parts := _LETTERS.search(_seam(prompt, answer))):
        return False
    from wordfreq import zipf_frequency

    start, whole = (zipf_frequency(word, "en") for word in (parts[1], parts[1] + parts[2]))
    return whole >= 2 if parts[2] in _SUFFIXES else start < 2 and whole >= max(2.5, start + 1)


def _seam(prompt: str, answer: str) -> str:
    return f"{prompt[-30:]}\0{answer[:30]}"
