"""Every word that a rater sees, apart from the design's own texts. A design may replace each."""

import re
from typing import Self

from pydantic import model_validator

from cap_core.base.errors import CapError
from cap_core.base.records import Record

_RETURN = "If you came from Prolific and cannot take part, please return the study there."
_BLANK = re.compile(r"\{\w+\}")


class Words(Record):
    """The buttons and messages of a rater's page. What stands in braces is filled in."""

    title: str = "Rating phrases"
    ask_for_id: str = "Your participant ID"
    send_id: str = "Continue"
    taking_part: str = "You are taking part as {id}."
    agree: str = "I agree"
    decline: str = "I do not agree"
    declined: str = (
        "Nothing has been stored. You can close this page, and return the study on Prolific."
    )
    instructions: str = "Instructions and examples"
    begin: str = "Begin"
    practice: str = "Practice {number} of {total}"
    item: str = "Item {number} of {total}"
    attention_title: str = "Attention check"
    attention: str = "This is an attention check. Please choose “{answer}”."
    optional: str = "(optional)"
    check: str = "Check"
    next: str = "Next"
    back: str = "Back one"
    enter_key: str = "Enter"
    saving: str = "Saving…"
    keep_address: str = (
        "To go on later or on another device, save this page’s address. Do not share it."
    )
    thanks: str = "Thank you. All your answers are saved. Your completion code is:"
    copy_code: str = "Copy"
    copied: str = "Copied"
    submit: str = "Submit your completion"

    bad_id: str = "That ID cannot be used. Type one of up to 300 ordinary characters."
    placeholder_id: str = (
        "The participant ID in this link is still Prolific's placeholder, so your work could not "
        "be credited to you. Open the study from Prolific, which fills in your ID."
    )
    id_taken: str = (
        "Someone in this study already has that ID, or nearly. If it is not you, choose another. "
        "If it is, open the study from Prolific or from the address that you had while rating, "
        "which is in your browser’s history. The researcher can also send it to you."
    )
    another_id: str = "Choose another ID"
    began_here: str = (
        "Someone began with that ID in this browser. If it was not you, choose another."
    )
    that_was_me: str = "That was me: go on"
    not_open: str = f"This study has not opened yet. {_RETURN}"
    closed: str = f"This study is closed. {_RETURN}"
    full: str = f"This study has all the ratings it needs. {_RETURN}"
    wait: str = (
        "Other people are rating all the remaining phrases. Some may come free: please reload this "
        f"page in {{minutes}} minutes. {_RETURN}"
    )
    unanswered: str = "Please answer this question."
    not_understood: str = "That answer was not understood, or a question is still open. Try again."
    not_saved_yet: str = "Not saved yet. Check your connection, and press Next again."
    not_saved: str = (
        "Your answer was not saved. It is still on screen: please press Next again in a moment."
    )
    answered_already: str = (
        "That answer was not saved: the item had been answered already, perhaps in another tab, "
        "and the earlier answer stands."
    )
    list_changed: str = (
        "That answer was not saved, as your list has changed. Please go on from here."
    )
    removed: str = "That answer was not saved, as you are no longer in this study."
    offline: str = "The connection is lost. Your saved answers are safe, and we are trying again."
    unreachable: str = (
        "The study cannot be reached just now. Your saved answers are safe. Please reload."
    )

    @model_validator(mode="after")
    def _keep_their_blanks(self) -> Self:
        for name, text in self:
            english = type(self).model_fields[name].default
            if not 0 < len(text.strip()) <= 1000:
                raise CapError(f"Write from 1 to 1,000 characters in place of {english[:50]!r}.")
            if set(_BLANK.findall(text)) != set(blanks := _BLANK.findall(english)):
                needs = f"keep {' and '.join(blanks)}" if blanks else "have nothing in braces"
                raise CapError(
                    f"What replaces {english[:50]!r} must {needs}, but is {text[:50]!r}."
                )
        return self


def filled(text: str, **values: object) -> str:
    """Fill in the named braces of a text. Other braces, and the values, stay as they are."""
    return _BLANK.sub(lambda blank: str(values.get(blank[0][1:-1], blank[0])), text)
