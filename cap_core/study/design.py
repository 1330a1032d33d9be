"""What a linguist decides about a study, and the words that its raters read."""

from typing import Any, NamedTuple, Self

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
    """Stored with the study. A field added later must default to today's behaviour."""

    consent: str = Field(default=CONSENT, max_length=20_000, pattern=_TEXT)
    instructions: str = Field(default=INSTRUCTIONS, max_length=20_000, pattern=_TEXT)
    quota: int = Field(default=3, ge=1, le=10_000)
    """Ratings wanted for each phrase."""
    items: int = Field(default=100, ge=1, le=5_000)
    """Phrases for each rater."""
    checks: int = Field(default=2, ge=0, le=50)
    hold_minutes: int = Field(default=15, ge=1, le=100_000)
    """A rater who is silent for this long has their unanswered phrases handed on."""
    full_lists: bool = True
    """Whether every newcomer gets a full list, even if some phrases then pass the quota."""
    seed: int = 0
    completion_code: str = Field(min_length=1, max_length=100, pattern=_TEXT)
    completion_url: str = Field(default="", max_length=500, pattern=r"^(https?://[!-~]+)?$")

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
