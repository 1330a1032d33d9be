"""What a linguist decides about a study, and the words that its raters read."""

from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, ValidationError

from cap_core.base.errors import CapError, describe_invalid
from cap_core.base.records import Record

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

_TEXT = r"^[^\x00]*[^\s\x00][^\x00]*$"
Wording = Annotated[str, Field(max_length=20_000, pattern=_TEXT)]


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


class Design(Record):
    """A study's options, from which the commands take their flags and the page its form.

    It is stored with the study, so a field added later must default to today's behaviour.
    """

    quota: int = Field(default=3, ge=1, le=10_000, description="Ratings wanted for each phrase.")
    items: int = Field(default=100, ge=1, le=5_000, description="Phrases for each rater.")
    checks: int = Field(default=2, ge=0, le=50, description="Attention checks for each rater.")
    hold_minutes: int = Field(
        default=15, ge=1, le=100_000, description="Minutes to wait for a silent rater."
    )
    full_lists: bool = Field(
        default=True, description="Give every newcomer a full list, even past the quota."
    )
    consent: Wording = Field(default=CONSENT, description="What raters agree to.")
    instructions: Wording = Field(default=INSTRUCTIONS, description="What raters are asked to do.")
    completion_code: Annotated[str, Field(min_length=1, max_length=100, pattern=_TEXT)] = Field(
        default="", description="Shown to raters who finish. Random by default."
    )
    completion_url: Annotated[str, Field(max_length=500, pattern=r"^(https?://[!-~]+)?$")] = Field(
        default="", description="Where raters who finish are sent, such as Prolific's."
    )
    seed: int = Field(default=0, description="Seeds each rater's order.")

    @classmethod
    def checked(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = describe_invalid(error)
            if problem["type"] == "string_pattern_mismatch":
                name = problem["loc"][0]
                reason = f"{name} must {'start with https://' if 'url' in str(name) else 'be text'}"
            raise CapError(f"Bad study setting: {reason}.") from None
