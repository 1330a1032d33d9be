"""What an export says about fitted probes, and about phrases that were scored with them."""

from collections.abc import Iterator

import pandas as pd

from cap_core.composition import phrase_types
from cap_core.composition.manifests import ProbeManifest, ScoresManifest
from cap_core.composition.report import pair_rows, phrase_rows
from cap_core.composition.summary import SETTING, summarise_fits
from cap_core.figures import numbers
from cap_core.figures.export.contents import (
    MOST_ITEMS,
    Contents,
    ExportChoices,
    ItemList,
    at_four_depths,
)
from cap_core.models.layers import View
from cap_core.pooling.analysis.wording import Conclusion, layers_named, listed
from cap_core.results.folder import ResultFolder
from cap_core.stats.estimates import mean_of, named

_VECTORS = {
    "cls": "the first token’s vector (a decoder’s last)",
    "avg": "the mean of all tokens’ vectors",
}
_PROBES = {
    "add": "the children’s sum",
    "w1": "the left child alone",
    "w2": "the right child alone",
    "lin": "a weighted sum",
    "aff": "a weighted sum plus a bias vector",
    "mlp": "a small network applied to each coordinate",
}
_PHRASE_SETS = {
    "chip": "of CHIP (Liu and Neubig, 2022)",
    "starter": "of CAP Explorer’s starter set, which a language model wrote",
    "own": "of a rating study",
}
_METHOD = (
    "Following Liu and Neubig (2022), each phrase and its two children were embedded separately, "
    "in lower case and with no sentence around them, and a probe predicted the phrase’s vector "
    "from the children’s. A phrase’s score is the cosine between the two."
)
_CAVEAT = (
    "A model’s vectors point in much the same direction, so even a poor prediction has a high "
    "cosine, and cosines cannot be compared between models or layers."
)


def probe_contents(
    result: ResultFolder[ProbeManifest], choices: ExportChoices, alone: bool
) -> Contents:
    """One of several results shows only the best probe of each view."""
    rows = at_four_depths(summarise_fits(result.read("fits")))
    best = _best(rows)
    table = rows if alone and rows["layer"].nunique() == 1 else best
    caveats = [
        f"{_CAVEAT} The error ratio can.",
        "The folds share most of their training phrases, and a sentence’s phrases contain one "
        "another, so the intervals may be too narrow.",
        "The best probe was picked by its result.",
    ]
    if "mlp" in result.manifest.settings.probes:
        caveats.append("The network was trained briefly, and read from an interpolated table.")
    return Contents(
        question="Can a phrase’s vector be predicted from its two children’s?",
        findings=[_finding(row) for _, row in best.iterrows()],
        table=table.filter(regex=r"^(representation|layer|probe|n_phrases|cosine|error_ratio)"),
        table_caption=(
            "How well probes predict the vectors of n held-out phrases. An error ratio of 0 is "
            "perfect, and 1 is chance. Brackets hold 95% intervals over the folds."
        ),
        methods=list(_probe_methods(result.manifest)),
        caveats=caveats,
        items=_treebank_items(result, best.iloc[-1], choices.with_text),
    )


def scores_contents(
    result: ResultFolder[ScoresManifest], choices: ExportChoices, alone: bool
) -> Contents:
    scored, settings = pair_rows(result), result.manifest.settings
    rows = pd.DataFrame(
        dict(zip(SETTING, setting, strict=True))
        | {"n_phrases": len(phrases), **named("cosine", mean_of(phrases["cosine"]))}
        for setting, phrases in scored.groupby(SETTING, sort=False)
    )
    rows = at_four_depths(rows)
    best = _best(rows)
    methods = [
        f"We scored {result.manifest.counts.scored:,} phrases {_PHRASE_SETS[settings.phrases]}.",
        _METHOD,
        f"The probes had been fitted on other phrases, in the result {settings.fitted}.",
        "Intervals are Student’s, at 95%, over the phrases.",
    ]
    return Contents(
        question="How well are these phrases predicted from their two children?",
        findings=[_finding(row) for _, row in best.iterrows()],
        table=rows if alone else best,
        table_caption="The mean score of n phrases. Brackets hold 95% intervals.",
        methods=methods,
        caveats=[_CAVEAT, "These are the model’s scores alone, and no ratings are compared here."],
        items=_phrases(scored, best.iloc[-1]),
    )


def _best(rows: pd.DataFrame) -> pd.DataFrame:
    """For each representation and layer, the row of the probe with the highest cosine."""
    return rows.loc[rows.groupby(["representation", "layer"], sort=False)["cosine"].idxmax()]


def _view(row: pd.Series) -> str:
    return f"For {_VECTORS[row['representation']]} at layer {row['layer']}"


def _finding(row: pd.Series) -> Conclusion:
    """``row`` is of a view's best probe. That of scores has no error ratio."""
    if "error_ratio" in row and pd.isna(row["error_ratio"]):
        return Conclusion(f"{_view(row)}, all phrases have the same vector.", "")
    text = f"Its mean cosine is {_estimate(row, 'cosine')}."
    if "error_ratio" in row:
        text += f" Its error is {_estimate(row, 'error_ratio')} of that against a random phrase."
    return Conclusion(f"{_view(row)}, the best probe is {_PROBES[row['probe']]}.", text)


def _estimate(row: pd.Series, name: str) -> str:
    return numbers.estimate(row[name], row[f"{name}_ci_low"], row[f"{name}_ci_high"])


def _probe_methods(manifest: ProbeManifest) -> Iterator[str]:
    settings, counts = manifest.settings, manifest.counts
    if settings.sentences:
        source = f"the sentences of {settings.source}, parsed by {manifest.parser}"
    elif settings.treebank:
        source = f"the trees of {settings.source}"
    else:
        source = "NLTK’s sample of the Penn Treebank (Marcus et al., 1993)"
    yield f"Made binary by right-factoring, {source} gave {counts.candidates:,} distinct phrases."
    if counts.left_out:
        yield f"We left out {counts.left_out:,} that were too long for the model."
    if counts.scored < counts.candidates - counts.left_out:
        yield f"We scored a random sample of {counts.scored:,} (seed {settings.seed})."
    yield _METHOD
    vectors = " or ".join(_VECTORS[name] for name in settings.representations)
    layers = layers_named(sorted({view.layer for view in manifest.views}))
    yield f"A text’s vector was {vectors}, at {layers}, where layer 0 is the embeddings."
    yield f"The probes were {listed([_PROBES[name] for name in settings.probes])}."
    yield (
        f"They were fitted to minimise cosine distance, in {manifest.method.folds} folds, and each "
        "phrase was scored by the fold that held it out."
    )
    yield "The error ratio divides the mean distance by that to a random other phrase’s vector."
    yield "Intervals are Student’s, at 95%, over the folds."


def _of_setting(rows: pd.DataFrame, setting: pd.Series) -> pd.DataFrame:
    return rows[(rows[SETTING] == setting[SETTING]).all(axis=1)]


def _treebank_items(
    result: ResultFolder[ProbeManifest], setting: pd.Series, with_text: bool
) -> ItemList:
    """A treebank may be licensed, so unless its text is asked for, only its rules are listed."""
    if with_text:
        return _phrases(phrase_rows(result), setting)
    shard = result.manifest.views.index(View(setting["representation"], setting["layer"]))
    errors = _of_setting(result.read("scores", shard), setting)["distance"].to_numpy()
    scored = phrase_types.with_errors(phrase_types.with_groupings(result.read("phrases")), errors)
    rules = phrase_types.group_means(scored, "rule", "error").nlargest(50, "n")
    columns = {"mean": "Error", "ci_low": "Error_ci_low", "ci_high": "Error_ci_high"}
    note = (
        f"{_view(setting)}, this is the error (1 − cosine) of {_PROBES[setting['probe']]} on the "
        "commonest kinds of phrase. The corpus’s phrases are left out."
    )
    return ItemList(note, rules.rename(columns=columns).rename_axis("Rule").reset_index())


def _phrases(scored: pd.DataFrame, setting: pd.Series) -> ItemList:
    """A phrase whose text is not stored, as CHIP's is not, goes by its number."""
    every = _of_setting(scored, setting)
    shown = every.sample(min(len(every), MOST_ITEMS), random_state=0).sort_values("cosine")
    ids = pd.Series(shown.get("phrase", shown.index), shown.index).astype(str)
    texts = (shown["left"] + " | " + shown["right"]).fillna("number " + ids)
    note = (
        f"{_view(setting)}, these are the scores by {_PROBES[setting['probe']]} of {len(shown):,} "
        f"of the {len(every):,} phrases, lowest first."
    )
    return ItemList(note, pd.DataFrame({"Phrase": texts, "Cosine": shown["cosine"]}))
