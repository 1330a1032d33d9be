"""What an export says about a sweep over running text. The text itself is never stored."""

from collections.abc import Iterator

import pandas as pd

from cap_core.base.errors import check_choice
from cap_core.base.plurals import counted
from cap_core.figures.export.contents import (
    MOST_ITEMS,
    Contents,
    ExportChoices,
    ItemList,
    at_four_depths,
)
from cap_core.figures.export.sweep_methods import (
    how_spans_were_found,
    protocols_in_words,
    spans_in_words,
)
from cap_core.pooling.analysis.wording import Conclusion, layers_named, listed, nats, signed
from cap_core.pooling.running_text.manifest import TextManifest
from cap_core.pooling.running_text.report import report_text, window_rows
from cap_core.results.folder import ResultFolder
from cap_core.stats.estimates import from_columns

_CHANGE = "log_probability_change"
_CAVEATS = (
    "Only the first token of each span is scored, so these are not the text’s perplexity.",
    "Each prediction is read from a span’s pooled vector, and mixing it can cost something "
    "at any layer. So a cost does not show that the model had not yet composed the span.",
    "Work saved is counted in tokens that pass through blocks, and was not timed. A model that "
    "writes text could not know the spans in advance.",
    "Tokenizers cut a text differently, so two models do not pool the same things.",
)


def text_contents(
    result: ResultFolder[TextManifest], choices: ExportChoices, alone: bool
) -> Contents:
    """The table has one protocol. One of several results shows one level, by default its first."""
    rows, settings = report_text(result), result.manifest.settings
    level = choices.level or (None if alone else settings.levels[0])
    for column, wanted in {"level": level, "protocol": choices.protocol}.items():
        if wanted:
            check_choice(column, wanted, rows[column].unique())
            rows = rows[rows[column] == wanted]
    levels = list(rows["level"].unique())
    protocol = "mean" if (rows["protocol"] == "mean").any() else rows["protocol"].iloc[0]
    tabled = rows[rows["protocol"] == protocol]
    kept = rf"^(level|protocol|layer|n_windows|{_CHANGE}|work_saved)"
    spans = listed([spans_in_words(each) for each in levels])
    return Contents(
        question=f"What does pooling {spans} cost in running text?",
        findings=list(_findings(rows)),
        table=at_four_depths(tabled).filter(regex=kept),
        table_caption=(
            f"The cost of pooling {spans} by their {protocols_in_words([protocol])}, over n "
            "windows of running text. Δ is the change in log-probability, in nats for each token "
            "predicted. Brackets hold 95% intervals."
        ),
        methods=list(_methods(result.manifest, rows)),
        caveats=_CAVEATS,
        items=_windows(result, tabled.iloc[0]),
    )


def _findings(rows: pd.DataFrame) -> Iterator[Conclusion]:
    for (level, protocol), curve in rows.groupby(["level", "protocol"], sort=False):
        changes = curve[_CHANGE]
        gist = (
            f"Pooling {spans_in_words(level)} by their {protocols_in_words([protocol])} removes "
            f"{curve['token_reduction'].iloc[0]:.0%} of the tokens, and changes log-probability by "
            f"{signed(changes.min(), 2)} to {signed(changes.max(), 2)} nats, by layer."
        )
        depths = [
            f"At layer {row['layer']} the change is {nats(from_columns(row, _CHANGE, 'n_windows'))}"
            f", and {row['work_saved']:.0%} of the work is saved."
            for _, row in at_four_depths(curve).iterrows()
        ]
        yield Conclusion(gist, " ".join(depths))


def _methods(manifest: TextManifest, rows: pd.DataFrame) -> Iterator[str]:
    settings, counts = manifest.settings, manifest.counts
    yield (
        f"The text {settings.source} was cut into {counted(counts.candidates, 'window')} of "
        f"up to {settings.window} tokens, and each was read after a start token."
    )
    if counts.scored < counts.candidates - counts.left_out:
        yield f"We scored a random sample of {counts.scored:,} (seed {settings.seed})."
    yield (
        "We applied Constituent-Aware Pooling (Aljaafari et al., 2024) to every span at once: at "
        "one layer in each run, each span’s vectors were pooled into one, and the remaining blocks "
        "were run on the shorter sequence."
    )
    yield from how_spans_were_found(set(rows["level"]), settings, manifest.parser)
    protocols = protocols_in_words(list(rows["protocol"].unique()))
    yield f"We pooled by the {protocols}, at {layers_named(manifest.layers)}."
    if departures := settings.departures():
        yield f"These settings differ from the usual ones: {'; '.join(departures)}."
    yield (
        "The pooled and the unpooled model were scored on the same tokens, namely the first of "
        "each next span, so that nothing leaked from later text."
    )
    yield "Intervals are Student’s, at 95%, with each window as one cluster of tokens."


def _windows(result: ResultFolder[TextManifest], setting: pd.Series) -> ItemList:
    level, protocol = setting["level"], setting["protocol"]
    rows = window_rows(result)
    rows = rows[(rows["level"] == level) & (rows["protocol"] == protocol)]
    change = (rows["log_probability"] - rows["clean_log_probability"]) / rows["n_predictions"]
    changes = rows.assign(change=change).pivot(index="window", columns="layer", values="change")
    windows = rows.drop_duplicates("window").set_index("window")
    windows = windows.sample(min(len(windows), MOST_ITEMS), random_state=0)
    table = pd.DataFrame(
        {
            "Characters": windows["start"].astype(str) + " to " + windows["end"].astype(str),
            "Tokens": windows["n_tokens"],
            "Spans": windows["n_groups"],
            "Δ pooled": changes.mean(axis=1).reindex(windows.index),
        }
    )
    note = (
        f"These are {len(windows):,} of the {len(changes):,} windows, by their place in the text, "
        f"with {spans_in_words(level)} pooled by their {protocols_in_words([protocol])}. Δ is in "
        "nats for each token, as a mean over the layers. A strip is darkest where the cost is most."
    )
    harm = (changes / changes.min(axis=None)).clip(0, 1)
    return ItemList(note, table.sort_values("Δ pooled"), harm)
