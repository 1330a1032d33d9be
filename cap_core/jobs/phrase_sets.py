"""Make a set of phrases ready to rate or score."""

from dataclasses import replace

from cap_core.base.progress import Progress, silent
from cap_core.ratings.dataset import Dataset
from cap_core.ratings.phrase_sets import with_splits
from cap_core.ratings.published import with_published
from cap_core.text.tree import Parser


def completed(dataset: Dataset, progress: Progress = silent) -> Dataset:
    """With children for every phrase: the set's own, else published ones, else the parser's."""

    def parser() -> Parser:
        from cap_core.parsers.spacy_parser import default_parser  # spaCy takes seconds to import

        return default_parser(progress)

    dataset = with_published(dataset)
    return replace(dataset, phrases=with_splits(dataset.phrases, parser))
