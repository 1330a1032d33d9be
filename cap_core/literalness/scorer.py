"""An encoder with its read-outs: sentences go in, and log-odds for each word come out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cap_core.base.arrays import Floats
from cap_core.base.errors import CapError
from cap_core.base.progress import Progress, silent
from cap_core.base.settings import PROGRAM
from cap_core.literalness.options import ReadingSettings
from cap_core.literalness.readout import ENGLISH_ENCODER, Readout, layer_bands, readout_for
from cap_core.models.encoder import Encoder, load_encoder
from cap_core.text.language_warnings import is_foreign
from cap_core.text.tokens import Span

SENTENCES_AT_ONCE = 256
"""Enough to fill batches with sentences of like length, and few enough to show progress."""


class LogOdds(NamedTuple):
    """What each read-out of ``Readout`` gives for each of some words.

    A read-out is linear, so its value for a phrase is the mean of those for the phrase's words.
    """

    in_sentence: Floats
    alone: Floats
    word: Floats
    finding: Floats
    finding_before: Floats
    finding_after: Floats


class Scorer:
    """Keeps nothing between calls, so threads can share one."""

    def __init__(self, encoder: Encoder, readout: Readout) -> None:
        if encoder.info.revision != readout.encoder.revision:
            raise CapError(
                f"{encoder.info.name} has changed since the score's weights were fitted on it. "
                f"Fit them again with “{PROGRAM} fit-score {encoder.info.name}”."
            )
        self.encoder, self.readout = encoder, readout
        readouts = [getattr(readout, name) for name in LogOdds._fields]
        self._weights = np.array([np.ravel(each.by_band) for each in readouts], np.float32).T
        self._biases = np.array([each.bias for each in readouts])

    def read(self, sentences: Sequence[str], places: Sequence[Sequence[Span]]) -> list[LogOdds]:
        """``places`` holds the characters of each sentence's wanted words."""
        distinct = list(dict.fromkeys(sentences))
        states = self.encoder.token_states(distinct, layer_bands(self.encoder.info.n_layers))
        by_sentence = dict(zip(distinct, states, strict=True))
        found = []
        for sentence, own_places in zip(sentences, places, strict=True):
            vectors = by_sentence[sentence].at(own_places).reshape(len(own_places), -1)
            found.append(LogOdds(*(vectors @ self._weights + self._biases).T))
        return found

    def cannot_read(self, text: str, language: str | None) -> bool:
        """Whether the English model would be given plainly foreign text, with no language named."""
        is_english_model = self.encoder.info.name == ENGLISH_ENCODER
        return language is None and is_english_model and is_foreign(text)


def load_scorer(
    settings: ReadingSettings, device: str = "auto", progress: Progress = silent
) -> Scorer:
    readout = readout_for(settings)
    name, revision = readout.encoder.name, readout.encoder.revision
    return Scorer(load_encoder(name, device=device, progress=progress, revision=revision), readout)
