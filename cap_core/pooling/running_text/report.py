"""A stored sweep over running text, as a summary table or as a row for each window and setting."""

import pandas as pd

from cap_core.pooling.running_text.manifest import TextManifest
from cap_core.results.folder import ResultFolder
from cap_core.stats.estimates import named
from cap_core.stats.ratios import ratio_of_sums

_SETTING = ["level", "protocol", "layer"]


def report_text(result: ResultFolder[TextManifest]) -> pd.DataFrame:
    """One row for each level, protocol and layer. Log-probabilities are in nats a prediction.

    The tokens of one window are not independent, so every interval treats a window as one unit.
    """
    manifest, rows = result.manifest, window_rows(result)
    settings, n_layers = manifest.settings, manifest.model.n_layers
    grid = pd.MultiIndex.from_product(
        [settings.levels, settings.protocols, manifest.layers], names=_SETTING
    )
    rows = rows.set_index(_SETTING)
    sums = rows.groupby(_SETTING).sum()
    table = sums[["n_tokens", "n_predictions"]].copy()
    table.insert(0, "n_windows", manifest.counts.scored)
    table["baseline_log_probability"] = sums["clean_log_probability"] / sums["n_predictions"]

    change = rows["log_probability"] - rows["clean_log_probability"]
    tokens_saved = rows["n_tokens"] - rows["n_groups"]
    share_of_blocks = 1 - rows.index.get_level_values("layer").to_numpy() / n_layers
    ratios = {
        "log_probability_change": (change, rows["n_predictions"]),
        "mean_kl": (rows["kl"], rows["n_predictions"]),
        "token_reduction": (tokens_saved, rows["n_tokens"]),
        "work_saved": (tokens_saved * share_of_blocks, rows["n_tokens"]),
    }
    for name, (totals, counts) in ratios.items():
        value, low, high = ratio_of_sums(totals, counts)
        if name != "log_probability_change":
            low = low.clip(lower=0)
        table = table.assign(**named(name, (value, low, high)))

    table = table.reindex(grid).reset_index()
    table.insert(0, "text", settings.source)
    return table.assign(variant="; ".join(settings.departures()))


def window_rows(result: ResultFolder[TextManifest]) -> pd.DataFrame:
    return result.read("windows")
