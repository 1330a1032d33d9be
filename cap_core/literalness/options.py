"""The options of scoring phrases, and of finding idioms."""

import os
from typing import Self

from pydantic import field_validator, model_validator

from cap_core.base.errors import CapError
from cap_core.base.options import Options, option
from cap_core.base.records import Record

N_FOUND = 50
_MOST_SENTENCES = 1000


class ReadingSettings(Options):
    """Which model reads the text."""

    COMMAND = "idioms"

    model: str | None = option(
        None,
        "An encoder that fit-score has been run on. By default RoBERTa, or XLM-RoBERTa for a "
        "language other than English.",
    )
    language: str | None = option(
        None,
        "The text's language, such as en, de or zh; or none, for English without inflections. "
        "By default English, and text that is plainly in another language gets no score.",
    )

    @field_validator("*", mode="before")
    @classmethod
    def _path_as_text(cls, value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @property
    def language_code(self) -> str:
        return self.language or "en"

    @property
    def base_language(self) -> str:
        """``pt`` for ``pt-BR``."""
        return self.language_code.partition("-")[0].lower()

    @property
    def is_multilingual(self) -> bool:
        return self.base_language not in ("en", "none")


class ScoreSettings(ReadingSettings):
    COMMAND = "score"

    corpus: str | None = option(
        None,
        "Plain text or JSON Lines, perhaps compressed, or a folder of them, in which to find "
        "sentences for the phrases that have none.",
    )
    sentences: int | None = option(
        None, f"How many to take from the corpus for each phrase. By default {N_FOUND}.", least=1
    )
    method: str = option(
        "use", "Whether to score by a phrase's use, or by the paper's probe.", ("use", "probe")
    )
    by: str = option(
        "row", "A score for each row, or one for each phrase from all its rows.", ("row", "phrase")
    )
    against: str | None = option(
        None, "A column of people's mean ratings, to correlate the scores with."
    )
    show_sentences: bool = option(False, "Add the sentences behind each score, one a line.")

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if (self.sentences or 0) > _MOST_SENTENCES:
            raise CapError(f"At most {_MOST_SENTENCES:,} sentences are used. Ask for fewer.")
        unused = self.changed().keys() & {"corpus", "sentences", "show_sentences"}
        if self.method == "probe" and unused:
            flags = " and ".join(sorted(f"--{self.options()[name].flag}" for name in unused))
            raise CapError(f"The probe reads each phrase alone. Leave {flags} out.")
        if self.method == "probe" and self.is_multilingual:
            raise CapError("The probe knows only English. Leave --method out.")
        if self.sentences and not self.corpus:
            raise CapError(
                "There is no corpus to take sentences from. Give a --corpus, or leave --sentences "
                "out."
            )
        return self


class PhraseScoreSettings(Record):
    """What the app can show with no model loaded, besides the starter set."""

    phrases: tuple[str, ...] = ()
    uses: tuple[tuple[str, str], ...] = ()
    """Each a phrase and its sentence."""
    texts: tuple[str, ...] = ()
