"""Work out every candidate measure for the rated sets. It takes half an hour, and is cached."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

import pandas as pd

from benchmarks import score_candidates as candidates
from benchmarks.rated_sets import chip, nctti
from cap_core.base.progress import Progress
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.literalness.memo import remembered
from cap_core.literalness.sampling import sampled
from cap_core.literalness.uses import Finder, Use
from cap_core.literalness.vectors import Reader
from cap_core.models.encoder import load_encoder
from cap_core.models.loading import load_model
from cap_core.ratings.phrase_sets import starter_set
from cap_core.results.score_evaluation import CHIP, NCTTI, REAL

ENCODERS = ("sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2")
BERT, ROBERTA = "google-bert/bert-base-uncased", "FacebookAI/roberta-base"
ANY, WRITER, WIDER = "no model", "the writer", "wider"
N_SENTENCES = 12
_PART = 512

Measure = Callable[[Sequence[Use]], Iterable[candidates.Row]]


class Evidence:
    def __init__(self, progress: Progress) -> None:
        compounds, self.sentences = nctti()
        self.rated = {
            REAL: compounds.loc[self.sentences["item"].unique()],
            NCTTI: compounds,
            CHIP: chip(),
        }
        starter = list(starter_set().phrases["phrase"])
        phrases = [*starter, *compounds["phrase"], *self.rated[CHIP]["phrase"]]
        self._progress, self._model, self._finder = progress, cache(load_model), Finder(phrases)
        self.written = sampled(self._model(DEFAULT_MODEL), phrases, N_SENTENCES, 0, progress)
        self.reference = [self._finder.use(p, s) for p in starter for s in self.written[p]]
        self.uses = {REAL: self._found(self.sentences.set_index("item"))}
        for test in (NCTTI, CHIP):
            rows = self.rated[test].assign(sentence=self.rated[test]["phrase"].map(self.written))
            self.uses[test] = self._found(rows.explode("sentence"))

    def measures(self, test: str) -> pd.DataFrame:
        """A row for each use, by its item. The columns are by what they need, and then by name."""
        uses, gpt2 = self.uses[test], self._model(DEFAULT_MODEL)
        few = uses if test == REAL else uses.groupby(level=0).head(1)
        parts = [
            (ANY, self._table(ANY, uses, partial(candidates.by_counting, self._finder))),
            *((name, self._encoded(name, test)) for name in ENCODERS),
        ]
        likelihood = self._table(WRITER, uses, partial(candidates.by_likelihood, gpt2))
        pooling = self._table("pooling", few, partial(candidates.by_pooling, gpt2))
        parts += [(WIDER if test == REAL else WRITER, likelihood)]
        parts += [(WIDER, pooling if test == REAL else pooling.loc[uses.index])]
        if test == REAL:
            slot = self._table("slot", uses, lambda u: candidates.by_slot(self._model(ROBERTA), u))
            parts += [(WIDER, slot), (WIDER, self._encoded(BERT, test).add_prefix("BERT: "))]
        tables = [table.reset_index(drop=True) for _, table in parts]
        return pd.concat(tables, axis=1, keys=[need for need, _ in parts]).set_axis(uses.index)

    def _found(self, rows: pd.DataFrame) -> pd.Series:
        uses = map(self._finder.use, rows["phrase"], rows["sentence"])
        return pd.Series(list(uses), rows.index, object)

    def _encoded(self, name: str, test: str) -> pd.DataFrame:
        reader = cache(lambda: Reader(load_encoder(name), candidates.DEPTHS))
        centres = cache(lambda: reader().centres(self.reference))

        def measure(uses: Sequence[Use]) -> Iterable[candidates.Row]:
            return candidates.by_encoder(reader(), centres(), uses, test == REAL)

        return self._table(name, self.uses[test], measure)

    def _table(self, name: str, uses: pd.Series, measure: Measure) -> pd.DataFrame:
        def work(missing: list[Use]) -> Iterator[dict[Use, candidates.Row]]:
            for part in (missing[at : at + _PART] for at in range(0, len(missing), _PART)):
                yield dict(zip(part, measure(part), strict=True))

        found = remembered(f"Candidates from {name}", None, list(uses), work, self._progress)
        return pd.DataFrame([found[use] for use in uses], uses.index)
