"""People's judgements with an encoder's vectors for them: what the read-outs are fitted on."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, cycle, repeat

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet
from simplemma import lemmatize

from cap_core.base.arrays import Floats, pieces
from cap_core.base.progress import Progress, silent
from cap_core.corpora import idiom_sets
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import WORDNET
from cap_core.corpora.wordnet import read_wordnet
from cap_core.literalness import accuracy as tests
from cap_core.literalness import plain_phrases
from cap_core.literalness.idioms import are_clitics, follows_closely, word_places
from cap_core.literalness.inflections import POSSESSIVES
from cap_core.literalness.readout import layer_bands
from cap_core.literalness.scorer import SENTENCES_AT_ONCE
from cap_core.literalness.scoring import neutral_use
from cap_core.literalness.uses import Finder
from cap_core.models.encoder import Encoder
from cap_core.text.phrase_words import words_of

N_FOLDS = 5
NEUTRAL_SENTENCES = ("It was {}, they said.", "They talked about the {} again.")
ORDINARY, THINGS = "Ordinary runs of words", "Runs of words about things"
LABELLED = (tests.SEMEVAL, tests.EPIE)
"""The sets in which each use is either literal or idiomatic."""

_NO_PART_OF_A_PHRASE = {"a", "an", "the", "be", *POSSESSIVES}


@dataclass(frozen=True)
class Judged:
    """Things that people judged, such as uses of phrases, with a vector for each."""

    rows: pd.DataFrame
    """Each has ``literal``, from 0 to 1, and its phrase's ``group`` and ``fold``."""
    vectors: Floats
    """``[row, band, width]``"""

    def where(self, chosen: pd.Series) -> "Judged":
        return Judged(self.rows[chosen], self.vectors[chosen.to_numpy()])


@dataclass(frozen=True)
class Judgements:
    uses: Judged
    """Phrases in sentences. ``test`` names the set, and ``item`` is a row of that set."""
    rated_words: Judged
    """The words of compounds. ``word`` is 0 for the first and 1 for the second."""
    all_words: Judged
    """Every word of the labelled sentences, in order. It is literal unless it is in an idiom."""


def read_judgements(chip: pd.DataFrame, progress: Progress = silent) -> pd.DataFrame:
    """A row for each use of a phrase, with its ``sentence`` and the ``places`` of its words.

    ``chip`` has the columns ``phrase``, ``literal`` and ``idiom``. A phrase that was rated alone
    has a row for each ``neutral_sentence``. A use whose phrase is not found is left out.
    """
    finder = Finder()

    def found(rows: pd.DataFrame) -> pd.DataFrame:
        uses = map(finder.use, rows["phrase"], rows["sentence"])
        pairs = [(use.sentence, use.places) if use else (None, None) for use in uses]
        return rows.assign(sentence=[s for s, _ in pairs], places=[p for _, p in pairs])

    def alone(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
        for neutral in NEUTRAL_SENTENCES:
            uses = [neutral_use(phrase, neutral, finder) for phrase in rows["phrase"]]
            yield rows.assign(
                sentence=[use and use.sentence for use in uses],
                places=[use and use.places for use in uses],
                neutral_sentence=neutral,
            )

    epie = idiom_sets.epie_uses(progress)
    epie["places"] = [
        tuple(word for word in word_places(row.sentence) if row.start <= word[0] < row.end) or None
        for row in epie.itertuples()
    ]
    compounds = idiom_sets.nctti_compounds(progress)
    sets = {
        tests.SEMEVAL: found(idiom_sets.semeval_uses(progress)),
        tests.EPIE: epie.drop(columns=["start", "end"]),
        tests.NCTTI_SENTENCES: found(idiom_sets.nctti_uses(progress)),
        tests.NCTTI_ALONE: pd.concat(alone(compounds)),
        tests.CHIP: pd.concat(alone(chip)),
    }
    uses = pd.concat(sets, names=["test", "item"]).reset_index().dropna(subset="places")
    uses["neutral_sentence"] = uses["neutral_sentence"].fillna("")
    uses["group"] = uses["phrase"].map(phrase_groups(list(uses["phrase"]), chip))
    uses["fold"] = uses["group"].map(_fold_of)
    uses["phrase_literal"] = uses["phrase"].map(compounds.set_index("phrase")["literal"])
    ordinary = plain_phrases.beside_phrases(uses[uses["test"].isin(LABELLED)]).assign(test=ORDINARY)
    plain = pd.concat([ordinary, _about_things(set(uses["phrase"]), finder, progress)])
    return pd.concat([uses, plain.assign(literal=1.0)], ignore_index=True)


def phrase_groups(phrases: Sequence[str], chip: pd.DataFrame) -> dict[str, str]:
    """For each phrase, the name of the group that it must be held out with."""
    keys = {phrase: _bare_words(phrase) for phrase in {*phrases, *chip["idiom"]}}
    groups = DisjointSet(keys.values())
    for key in keys.values():
        for start, stop in combinations(range(len(key) + 1), 2):
            if stop - start > 1 and key[start:stop] in groups:
                groups.merge(key, key[start:stop])
    for phrase, idiom in zip(chip["phrase"], chip["idiom"], strict=True):
        groups.merge(keys[idiom], keys.get(phrase, keys[idiom]))
    return {phrase: " ".join(min(groups.subset(key))) for phrase, key in keys.items()}


def with_vectors(
    uses: pd.DataFrame, word_ratings: pd.DataFrame, encoder: Encoder, progress: Progress = silent
) -> Judgements:
    """Runs the encoder once over each sentence."""
    compounds = uses[uses["test"].isin([tests.NCTTI_SENTENCES, tests.NCTTI_ALONE])]
    rated = compounds.drop(columns="literal").merge(word_ratings, on="phrase")
    rated["places"] = [(row.places[row.word],) for row in rated.itertuples()]
    tables = (uses, rated, _all_words(uses[uses["test"].isin(LABELLED)]))

    bands = layer_bands(encoder.info.n_layers)
    rows_of = [table.groupby("sentence").indices for table in tables]
    places_of = [table["places"].to_numpy() for table in tables]
    vectors = [np.empty((len(table), len(bands), encoder.width), np.float32) for table in tables]
    sentences = sorted(rows_of[0], key=len)
    n_done, n_characters = 0, sum(map(len, sentences))
    for piece in pieces(len(sentences), SENTENCES_AT_ONCE):
        progress(f"Reading the rated sentences with {encoder.info.name}", n_done, n_characters)
        some = sentences[piece]
        for sentence, states in zip(some, encoder.token_states(some, bands), strict=True):
            n_done += len(sentence)
            for rows, places, found in zip(rows_of, places_of, vectors, strict=True):
                for row in rows.get(sentence, ()):
                    found[row] = states.at(places[row]).mean(axis=0)
    return Judgements(*map(Judged, tables, vectors))


def _bare_words(phrase: str) -> tuple[str, ...]:
    lemmas = (lemmatize(word, "en").lower() for word in words_of(phrase))
    return tuple(lemma for lemma in lemmas if lemma not in _NO_PART_OF_A_PHRASE)


def _fold_of(group: str) -> int:
    return int(hashlib.sha256(group.encode()).hexdigest(), 16) % N_FOLDS


def _about_things(judged: set[str], finder: Finder, progress: Progress) -> pd.DataFrame:
    """Each of those without a sentence is put in one of the neutral ones, in turn."""
    rows, phrases = plain_phrases.about_things(read_wordnet(fetch(WORDNET, progress).path))
    alone = map(neutral_use, phrases, cycle(NEUTRAL_SENTENCES), repeat(finder))
    rows = pd.concat([rows, pd.DataFrame(use for use in alone if use)])
    keys = rows["phrase"].map(_bare_words)
    rows = rows.assign(group=keys.map(" ".join))[~keys.isin(set(map(_bare_words, judged)))]
    return rows.assign(test=THINGS, fold=rows["group"].map(_fold_of), neutral_sentence="")


def _all_words(uses: pd.DataFrame) -> pd.DataFrame:
    """``use`` is the sentence's row in ``uses``. ``in_phrase`` says if the word was judged."""
    rows = []
    for use in uses.itertuples():
        words = word_places(use.sentence)
        start, end = min(use.places)[0], max(use.places)[1]
        follows, clitics = follows_closely(use.sentence, words), are_clitics(use.sentence, words)
        for at, word in enumerate(words):
            in_phrase = word[0] < end and start < word[1]
            literal = use.literal if in_phrase else 1.0
            rows.append((use.Index, (word,), follows[at], clitics[at], in_phrase, literal))
    columns = ["use", "places", "follows", "is_clitic", "in_phrase", "literal"]
    table = pd.DataFrame(rows, columns=columns)
    return table.join(uses[["test", "sentence", "group", "fold"]], on="use")
