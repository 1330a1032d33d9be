"""Four public sets in which people judged English idioms. They are fetched, and never shipped.

Every judgement is returned as ``literal``, from 0 for an idiom to 1 for a literal phrase or word.
"""

import re

import pandas as pd

from cap_core.base.progress import Progress, silent
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import EPIE, NCTTI, REDDY_2011, REDDY_2016, SEMEVAL

_HIGHEST_RATING = 5
_POINTER = re.compile(r"sent\d:")
"""NCTTI gives some sentences only as a pointer into a licensed corpus."""
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]’”]+|'(s|re|ve|ll|d|m)?|n't")
_JOINS_RIGHT = ("(", "[", "‘", "“")


def semeval_uses(progress: Progress = silent) -> pd.DataFrame:
    """``phrase``, ``sentence`` and ``literal``. A compound that is used as a name is literal."""
    rows = pd.read_csv(fetch(SEMEVAL, progress).path / SEMEVAL.marker)
    rows = rows[rows["Language"] == "EN"]
    return pd.DataFrame(
        {"phrase": rows["MWE"], "sentence": rows["Target"].str.strip(), "literal": rows["Label"]}
    )


def epie_uses(progress: Progress = silent) -> pd.DataFrame:
    """The same, with the characters of the sentence that EPIE marks: ``start`` and ``end``."""
    folder = fetch(EPIE, progress).path
    files = [(folder / name).read_text(encoding="utf-8").splitlines() for name, _ in EPIE.files]
    rows = []
    for phrase, idiomatic, tags, tokens in zip(*files, strict=True):
        words = tokens.split()
        marked = [at for at, tag in enumerate(tags.split()) if tag != "O"]
        start = len(_as_written(words[: marked[0] + 1])) - len(words[marked[0]])
        end = len(_as_written(words[: marked[-1] + 1]))
        rows.append((phrase, _as_written(words), 1 - int(idiomatic), start, end))
    return pd.DataFrame(rows, columns=["phrase", "sentence", "literal", "start", "end"])


def nctti_compounds(progress: Progress = silent) -> pd.DataFrame:
    """``phrase`` and ``literal``, the mean rating of the compound as such."""
    rows = _nctti_ratings(progress)
    return pd.DataFrame({"phrase": rows["compound"], "literal": rows["CompType"] / _HIGHEST_RATING})


def nctti_uses(progress: Progress = silent) -> pd.DataFrame:
    """``phrase``, ``sentence`` and ``literal``, the compound's mean rating in that sentence."""
    texts = pd.read_csv(fetch(NCTTI, progress).path / "sentids_en.csv")
    rows = []
    for _, row in _nctti_ratings(progress).merge(texts, on="compound").iterrows():
        for number in (1, 2, 3):
            text, rating = row[f"sentence{number}"], row[f"MeanS{number}"]
            if isinstance(text, str) and not _POINTER.match(text):
                rows.append((row["compound"], _as_written(text.split()), rating / _HIGHEST_RATING))
    return pd.DataFrame(rows, columns=["phrase", "sentence", "literal"])


def reddy_words(progress: Progress = silent) -> pd.DataFrame:
    """``phrase``, ``word`` (0 for a compound's first word, 1 for its second) and ``literal``."""
    rows = []
    earlier = fetch(REDDY_2011, progress).path / REDDY_2011.marker
    for line in earlier.read_text(encoding="utf-8").splitlines()[1:]:
        first, second, first_mean, _, second_mean, *_ = line.split()
        phrase = f"{first[:-2]} {second[:-2]}"  # each word ends in its class, as in "end-n"
        rows += [(phrase, 0, float(first_mean)), (phrase, 1, float(second_mean))]
    later = pd.read_csv(fetch(REDDY_2016, progress).path / REDDY_2016.marker, sep="\t")
    for row in later.itertuples():
        phrase = row.compound_surface.replace("_", " ")
        rows += [(phrase, 0, row.avgModifier), (phrase, 1, row.avgHead)]
    words = pd.DataFrame(rows, columns=["phrase", "word", "literal"])
    return words.assign(literal=words["literal"] / _HIGHEST_RATING)


def _nctti_ratings(progress: Progress) -> pd.DataFrame:
    rows = pd.read_csv(fetch(NCTTI, progress).path / NCTTI.marker, sep="\t")
    return rows.dropna(subset="CompType")


def _as_written(tokens: list[str]) -> str:
    """These sets put spaces around punctuation, which the texts that users score do not."""
    text = ""
    for token in tokens:
        joined = not text or text.endswith(_JOINS_RIGHT) or _JOINS_LEFT.fullmatch(token)
        text += token if joined else f" {token}"
    return text
