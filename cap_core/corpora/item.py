"""One question for a model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    key: str
    """Unique within its task or file."""
    prompt: str
    target: str
    target_in_prompt: bool
    synset: str | None = None
    word: str | None = None


def mentions(text: str, target: str) -> bool:
    """Whether a model could copy the target from the text: ``fight`` from ``knife_fight``.

    Case is ignored, and part of a word counts, as ``fish`` does in ``catfish``.
    """
    return target.casefold().replace("_", " ") in text.casefold().replace("_", " ")
