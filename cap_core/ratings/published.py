"""Fill in a set from what is already known about its phrases."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.ratings.chip import chip_folder, read_chip
from cap_core.ratings.dataset import Dataset
from cap_core.ratings.phrase_sets import starter_set


def with_published(dataset: Dataset) -> Dataset:
    """A phrase of CHIP or the starter set gets the split, group and judgement that it lacks."""
    sources = [starter_set()]
    with suppress(CapError):
        sources += [read_chip(folder)] if (folder := chip_folder()) else []
    known = pd.concat(source.phrases for source in reversed(sources)).drop_duplicates("phrase")
    texts = dataset.phrases["phrase"].str.lower()
    found = known.set_index("phrase").reindex(texts).set_axis(texts.index)
    phrases = dataset.phrases.fillna(found[["left", "right"]])
    if phrases["idiom"].isna().all():
        phrases["idiom"] = found["idiom"]
    return replace(dataset, phrases=phrases, closer=sources[-1].closer | dataset.closer)
