"""Warnings about a design that is valid, but probably not what its owner means raters to see."""

from collections.abc import Mapping, Sequence
from typing import Any

from cap_core.base.notices import warn
from cap_core.study.design import Design
from cap_core.study.presets import PLAIN_INSTRUCTIONS, PRESETS
from cap_core.tables.roles import quoted

_SAME_IN_MANY_LANGUAGES = {"Enter"}


def warn_of_misfits(design: Design, items: Sequence[Mapping[Any, Any]]) -> None:
    """Warn of whatever in a design does not suit these rows of the table ``phrases``."""
    presets = [Design(**preset) for preset in PRESETS.values()]
    _warn_of_english(design, presets)
    _warn_of_ready_made_teaching(design, presets)
    if 0 < len(design.attention_checks) < design.checks:
        warn(
            f"No attention check is shown twice, so each rater gets {len(design.attention_checks)}"
            f" and not {design.checks}. Write more if you want more."
        )
    if any(own.sentence for own in design.practice) and not any(i["sentence"] for i in items):
        warn(
            "The design’s practice shows sentences, but its phrases have none. To show them, "
            "create the study from a table with a column sentence."
        )
    unsplit = [i["phrase"] for i in items if not i["left"] and len(i["phrase"].split()) > 1]
    if unsplit and any(question.about == "each part" for question in design.questions):
        warn(
            f"These phrases have no parts, so raters will not be asked about any: {quoted(unsplit)}"
            ". Create the study again with this design, or ask about each word."
        )


def _warn_of_english(design: Design, presets: list[Design]) -> None:
    """Warn of the texts that still stand as they do in an English preset."""
    if design.language.partition("-")[0] == "en":
        return
    english = {text for preset in presets for text in _read_by_raters(preset)}
    english.add(PLAIN_INSTRUCTIONS)
    english -= _SAME_IN_MANY_LANGUAGES
    if left := [text for text in _read_by_raters(design) if text in english]:
        warn(f"Raters will still see these in English ({len(left)}): {quoted(left, 5)}.")


def _read_by_raters(design: Design) -> list[str]:
    """Each text once, apart from those with no letters, such as an example's answer 0."""
    texts = [design.consent, design.instructions, *(text for _, text in design.words)]
    for question in design.questions:
        texts += [question.text, question.skip, *question.labels.values(), *question.options]
    for example in design.examples:
        texts += [example.sentence or example.phrase, example.answer, example.reason]
    for item in design.practice:
        texts += [item.sentence or item.phrase, item.left, item.right, item.feedback]
    for check in design.attention_checks:
        texts += [check.sentence or check.phrase, check.text]
    return [text for text in dict.fromkeys(texts) if any(map(str.isalpha, text))]


def _warn_of_ready_made_teaching(design: Design, presets: list[Design]) -> None:
    """Warn if a preset's examples are kept beside changed questions.

    They are not removed here, since a small change to a question may leave them right.
    """
    for preset in presets:
        names = ("instructions", "examples", "practice")
        kept = [name for name in names if getattr(design, name) == getattr(preset, name)]
        if kept and design.questions != preset.questions:
            warn(
                f"The questions are your own, but these were written for a ready-made design: "
                f"{', '.join(kept)}. Check that they still fit."
            )
