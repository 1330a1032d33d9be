"""What a linguist decides about a study, and the words that its raters read."""

import re
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field, ValidationInfo, field_validator

from cap_core.base.errors import CapError
from cap_core.spec.options import Option, Options

CONSENT = """\
This study asks how far the meaning of an English phrase follows from its words. You will rate \
short phrases; there are no right answers, apart from a few clearly marked attention checks. A few \
phrases may be crude or offensive.

We store your participant ID, your answers and the time that each one takes. We do not store your \
IP address. If you typed your ID, a cookie lets you come back in this browser. Answers may be \
published for research, without your ID.

Taking part is voluntary. You can stop at any time by closing this page, and you can have your \
answers erased by sending your participant ID to the researcher who invited you."""

INSTRUCTIONS = """\
A phrase is compositional if someone who knew its words, but had never met the phrase, could work \
out what it means. Judge each phrase by its most familiar meaning. Then say how much each of its \
two parts contributes to that meaning.

If you cannot give a phrase any meaning on its own, choose “Does not make sense”."""


class PracticePhrase(NamedTuple):
    left: str
    right: str
    rating: int
    reason: str


# These are teaching examples, model-written. None is in CHIP or the starter set.
EXAMPLES = (
    PracticePhrase("steal", "my thunder", 1, "It means taking my credit. No thunder is involved."),
    PracticePhrase("traffic", "jam", 2, "It is about traffic, but “jam” is stretched."),
    PracticePhrase("blue", "umbrella", 3, "It is an umbrella, and it is blue."),
)
PRACTICE = (
    PracticePhrase(
        "empty", "cupboard", 3, "Both words mean just what they say, and both matter a lot."
    ),
    PracticePhrase("chew", "the scenery", 1, "It means overacting. Neither part tells you that."),
    PracticePhrase(
        "crocodile", "grin", 2, "It is a grin, but “crocodile” only hints that it is false."
    ),
)


class Design(Options):
    """A study's options, from which the commands take their flags and the page its form.

    It is stored with the study, so a field added later must default to today's behaviour.
    """

    COMMAND = "study"
    LONG_TEXTS: ClassVar = ("consent", "instructions")

    quota: Annotated[
        int,
        Option("Ratings wanted for each phrase.", label="Ratings per phrase"),
        Field(ge=1, le=10_000),
    ] = 3
    items: Annotated[
        int, Option("Phrases for each rater.", label="Phrases per rater"), Field(ge=1, le=5_000)
    ] = 100
    checks: Annotated[
        int,
        Option("Attention checks for each rater.", label="Attention checks"),
        Field(ge=0, le=50),
    ] = 2
    hold_minutes: Annotated[
        int, Option("Minutes to wait for a silent rater."), Field(ge=1, le=100_000)
    ] = 15
    full_lists: Annotated[
        bool, Option("Give every newcomer a full list, even if some phrases then pass their quota.")
    ] = True
    consent: Annotated[
        str, Option("What raters agree to.", label="Consent"), Field(max_length=20_000)
    ] = CONSENT
    instructions: Annotated[
        str, Option("What raters are asked to do.", label="Instructions"), Field(max_length=20_000)
    ] = INSTRUCTIONS
    completion_code: Annotated[
        str,
        Option(
            "Shown to raters who finish. Random by default.",
            label="Completion code",
            placeholder="Random",
        ),
        Field(max_length=100),
    ] = ""
    completion_url: Annotated[
        str,
        Option(
            "Where raters who finish are sent, such as Prolific's.",
            label="Completion link",
            placeholder="Optional: copy it from Prolific",
        ),
        Field(max_length=500),
    ] = ""
    seed: Annotated[int, Option("Seeds each rater's order.", label="")] = 0

    @field_validator("consent", "instructions", "completion_code")
    @classmethod
    def _is_text(cls, text: str, info: ValidationInfo) -> str:
        if not text.strip() or "\0" in text:
            raise CapError(f"Bad study setting: {info.field_name} must be text.")
        return text

    @field_validator("completion_url")
    @classmethod
    def _is_link(cls, url: str) -> str:
        if url and not re.fullmatch("https?://[!-~]+", url):
            raise CapError("Bad study setting: completion_url must start with https://.")
        return url
