"""The options of scoring phrases."""

from typing import Self

from pydantic import model_validator

from cap_core.base.errors import CapError
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.spec.options import Options, option

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
N_SAMPLED, N_FOUND = 12, 50
_MOST_SENTENCES = 1000


class ScoreSettings(Options):
    COMMAND = "score"

    model: str | None = option(
        None,
        "The encoder, as a hub name or a folder. By default the best that we have for English, "
        "or a multilingual one for another language.",
    )
    language: str = option(
        "en", "Whose inflected forms are looked for, such as en, de or pt; or none."
    )
    corpus: str | None = option(
        None, "Plain text, gzip or a folder of them, in which to find sentences for the phrases."
    )
    sentences: int | None = option(
        None,
        f"How many to use for a phrase that has none. By default {N_SAMPLED} are sampled, or up "
        f"to {N_FOUND} found in a corpus.",
        least=1,
    )
    sampler: str = option(DEFAULT_MODEL, "The decoder that writes sentences where there are none.")
    seed: int = option(0, "Seeds the sampled sentences.")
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
        unused = self.changed().keys() & {
            "corpus",
            "sentences",
            "sampler",
            "seed",
            "show_sentences",
        }
        if self.method == "probe" and unused:
            flags = " and ".join(sorted(f"--{self.options()[name].flag}" for name in unused))
            raise CapError(f"The probe reads each phrase alone. Leave {flags} out.")
        return self
