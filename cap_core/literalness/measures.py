"""The measures behind the score, and their weighted sum. See docs/method/literalness.md."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from cap_core.base.arrays import Floats
from cap_core.base.progress import Progress, silent
from cap_core.literalness.memo import remembered
from cap_core.literalness.scored import Calibration, Formula, fitted, reference
from cap_core.literalness.uses import Finder, Use
from cap_core.literalness.vectors import Reader, Reading, among, cosine, in_place
from cap_core.models.encoder import Encoder

DEPTHS = (0, 1 / 2, 1)
_FIRST, _MIDDLE, _LAST = range(3)
_IN_PLACE = "words in their sentence with each other, at the last layer"
_ALONE: dict[str, Callable[[Reading], Floats]] = {
    "context and words, at the last layer": lambda r: r.weights @ _fits(r)[:, _LAST],
    "context and words, at layer 0": lambda r: r.weights @ _fits(r)[:, _FIRST],
    "context and phrase, at the middle layer": lambda r: cosine(r.context, r.phrase)[_MIDDLE],
    "context and its nearest word, at the last layer": lambda r: _fits(r)[:, _LAST].max(),
    "words with each other, at the last layer": lambda r: among(r.words[:, _LAST]),
}
_A_PHRASE = 4
"""How many of each reference phrase's sentences set an encoder's scale."""


def _fits(reading: Reading) -> Floats:
    return cosine(reading.context, reading.words)


def measured(
    reader: Reader, centres: Floats, uses: Sequence[Use], real: bool
) -> tuple[pd.DataFrame, list[list[float]]]:
    """A row for each use, and how close each of its phrase's words is to its context."""
    readings = reader.read(uses, centres)
    rows = [{name: float(measure(r)) for name, measure in _ALONE.items()} for r in readings]
    if real:
        states = reader.encoder.token_states([use.sentence for use in uses], reader.layers[-1:])
        for row, own, use in zip(rows, states, uses, strict=True):
            words = in_place(own, use.places, centres[1, -1:])
            row[_IN_PLACE] = np.nan if words is None else among(words).item()
    return pd.DataFrame(rows), [_fits(reading)[:, _LAST].tolist() for reading in readings]


def calibrate(reader: Reader, uses: Sequence[Use]) -> Calibration:
    centres = reader.centres(uses)
    few = list(pd.Series(uses).groupby([use.phrase for use in uses]).head(_A_PHRASE))
    table = measured(reader, centres, few, real=True)[0]
    return Calibration(
        centres=centres.tolist(), means=table.mean().to_dict(), spreads=table.std().to_dict()
    )


def weighed(formula: Formula, table: pd.DataFrame) -> pd.Series:
    """A measure that a use lacks counts as average."""
    distances = table[list(formula.weights)] - pd.Series(formula.means)
    return distances.fillna(0) @ pd.Series(formula.weights) + formula.level


class Measurer:
    """Another encoder's measures are first put on the scale of the one that we fitted."""

    def __init__(self, encoder: Encoder, language: str = "en", progress: Progress = silent) -> None:
        self._reader, self._progress = Reader(encoder, DEPTHS), progress
        self._language = "en" if language == "none" else language
        self.identity = [encoder.info.revision, self._language, fitted().digest]

    def scores(self, uses: Sequence[Use], real: bool) -> Iterator[tuple[float, list[float]]]:
        table, closeness = measured(self._reader, self._centres, uses, real)
        own, ours = self._calibration, fitted().calibration
        standard = (table - pd.Series(own.means)) / pd.Series(own.spreads)
        table = standard * pd.Series(ours.spreads) + pd.Series(ours.means)
        scores = weighed(fitted().real if real else fitted().sampled, table)
        return zip(scores.tolist(), closeness, strict=True)

    @cached_property
    def _centres(self) -> Floats:
        def work(_: object) -> Iterator[dict[str, list[float]]]:
            yield {self._language: self._reader.shift(self._language).tolist()}

        shifts = remembered("Centring", self.identity, [self._language], work, silent)
        return np.asarray(np.add(self._calibration.centres, shifts[self._language]), np.float32)

    @cached_property
    def _calibration(self) -> Calibration:
        revision = self._reader.encoder.info.revision
        if revision == fitted().encoder.revision:
            return fitted().calibration

        def work(_: object) -> Iterator[dict[str, str]]:
            finder = Finder(reference())
            uses = [finder.use(p, s) for p, known in reference().items() for s in known.sentences]
            yield {revision: calibrate(self._reader, uses).model_dump_json()}

        self._progress(doing := "Setting the model's scale", 0, 1)
        stored = remembered(doing, fitted().digest, [revision], work, self._progress)
        return Calibration.model_validate_json(stored[revision])
