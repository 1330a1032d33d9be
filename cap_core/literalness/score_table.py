"""Score a user's table of phrases."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.names import same_model
from cap_core.base.notices import note
from cap_core.base.progress import Progress, silent
from cap_core.composition.phrase_scores import fitted_scores, open_fitted
from cap_core.literalness.options import ScoreSettings
from cap_core.literalness.phrase_table import (
    ROLES,
    PhraseTable,
    agreement_with,
    joined,
    read_phrase_table,
    score_columns,
)
from cap_core.parsers.by_name import get_parser
from cap_core.ratings.dataset import phrase_frame
from cap_core.ratings.phrase_sets import with_splits
from cap_core.results.catalog import SHIPPED
from cap_core.tables.reading import TableFile
from cap_core.tables.roles import Columns

_PROBED = ("roberta-probes", "bert-probes", "gpt2-probes")
"""The paper's best comes first."""


def score(
    phrases: str | os.PathLike[str] | Any,
    *,
    columns: Columns = None,
    device: str = "auto",
    **options: Any,
) -> pd.DataFrame:
    """Say how literal each phrase is, from 0 for an idiom to 1 for a literal one.

    The result has your own rows and columns, and ``score``; its 95% interval over the sentences,
    ``score_ci_low`` and ``score_ci_high``; the ``source`` of those and ``n_sentences``; and
    ``word_scores``. A phrase that is not in its sentence has no score. With ``against``, its
    ``attrs["spearman"]`` has ``rho``, ``low``, ``high``, ``p`` and ``n``.

    Args:
        phrases: A list of phrases or of ``(phrase, sentence)``; or a DataFrame or a file with the
            column ``phrase``, and perhaps ``sentence``.
        columns: Which column plays which role, as in ``{"phrase": "compound"}``.
        device: As for ``load_model``.
    """
    settings = ScoreSettings.checked(**options)
    if isinstance(phrases, str) and " " in phrases and not os.path.lexists(phrases):
        raise CapError(
            f"There is no file {phrases[:60]!r}. To score one phrase, give it in a list."
        )
    file = TableFile.of(sorted(phrases) if isinstance(phrases, set) else phrases, columns, ROLES)
    table = read_phrase_table(file, settings.against)
    table = table.by_phrase() if settings.by == "phrase" else table
    scores = scores_of(table, settings, device)
    if isinstance(phrases, pd.DataFrame) and settings.by == "row":  # with its own index and types
        own, scores = phrases, scores.set_axis(table.cells.index - 1).reindex(range(len(phrases)))
    else:
        own = table.cells.apply(_typed).reset_index(drop=True)
    result = joined(own, scores)
    result.attrs = scores.attrs
    return result


ScoreSettings.add_keywords(score)


def scores_of(
    table: PhraseTable, settings: ScoreSettings, device: str = "auto", progress: Progress = silent
) -> pd.DataFrame:
    """Our columns, with a row for each of the table's."""
    if settings.method == "probe":
        phrases = unsplit(phrase for phrase, _ in table.asked)
        scores = probe_scores(phrases, settings.model, device, progress).to_frame("score")
    else:
        from cap_core.literalness.scorer import load_scorer
        from cap_core.literalness.scoring import score_phrases

        scorer = load_scorer(settings, device, progress)
        found = score_phrases(table.asked, settings, scorer, progress)
        scores = score_columns(found, settings.show_sentences)
    if table.ratings is not None:
        correlation, said = agreement_with(table, scores["score"])
        scores.attrs["spearman"] = correlation._asdict()
        note(said)
    return scores


def unsplit(phrases: Iterable[str]) -> pd.DataFrame:
    """Phrases whose two children are left for the parser to find."""
    return phrase_frame([(phrase, None, None, None, None) for phrase in phrases])


def probe_scores(
    frame: pd.DataFrame, model: str | None, device: str, progress: Progress
) -> pd.Series:
    """The affine probe on the first token of an encoder, or the last of a decoder."""
    folders = {f.manifest.model.name: f for f in (open_fitted(SHIPPED / n) for n in _PROBED)}
    if not (chosen := [f for name, f in folders.items() if not model or same_model(model, name)]):
        raise CapError(f"No probe comes for {model}. Choose from: {', '.join(folders)}.")
    split = with_splits(frame[frame["phrase"] != ""], lambda: get_parser("spacy", progress))
    scores = fitted_scores(split, chosen[0], device, progress)
    cosine = scores.query("representation == 'cls' and probe == 'aff'").set_index("item")["cosine"]
    return cosine.reindex(frame.index)


def _typed(column: pd.Series) -> pd.Series:
    """Numbers become numbers, unless they are codes such as 007."""
    with suppress(ValueError):
        return column if column.str.match(r"0\d").any() else pd.to_numeric(column)
    return column
