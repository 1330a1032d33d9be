"""From a finding's stored rows to its estimates, by the protocol. Nothing here imports torch."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from cap_core.base.records import Row
from cap_core.inside.findings.manifest import (
    MIDDLE_DEPTHS,
    N_CHOSEN_HEADS,
    PROTOCOLS,
    FindingManifest,
    layers_at,
)
from cap_core.results.folder import ResultFolder
from cap_core.stats.estimates import Estimate, mean_of, named

_LABELS = ("measure", "group", "protocol", "layer", "head")
COLUMNS = (*_LABELS, "value", "value_ci_low", "value_ci_high", "n")


def finding_rows(folder: ResultFolder[FindingManifest]) -> pd.DataFrame:
    return folder.read(folder.manifest.table)


def report_finding(folder: ResultFolder[FindingManifest], by: str | None = None) -> pd.DataFrame:
    """A row for each estimate. A finding has no slices, so ``by`` is always None."""
    question = folder.manifest.settings.question
    table = summarise(question, finding_rows(folder), folder.manifest.model.n_layers)
    table.insert(0, "question", question)
    return table


def summarise(question: str, rows: pd.DataFrame, n_layers: int) -> pd.DataFrame:
    """Each unit of a sample is first reduced to one number, so that the units are independent."""
    estimates = [] if rows.empty else list(_SUMMARIES[question](rows, n_layers))
    return pd.DataFrame(estimates, columns=COLUMNS).astype({"layer": "Int64", "head": "Int64"})


def _row(measure: str, estimate: Estimate, **labels: object) -> Row:
    return {"measure": measure, **labels, **named("value", estimate), "n": estimate.n}


def _sample_name(matched: object) -> str:
    return "matched" if matched else "unmatched"


def _brackets(rows: pd.DataFrame, n_layers: int) -> Iterator[Row]:
    for matched, sample in rows.groupby("matched"):
        layers = sample.pivot(index="pair", columns="condition", values="merge_layer")
        for condition in layers:
            group = f"matched, {condition}" if matched else condition
            yield _row("merge_layer", mean_of(layers[condition]), group=group)
        later = layers["bracket"] - layers["no bracket"]
        yield _row("layers_later", mean_of(later), group=_sample_name(matched))


def _constituents(rows: pd.DataFrame, n_layers: int) -> Iterator[Row]:
    for (matched, protocol), sample in rows.groupby(["matched", "protocol"]):
        labels = {"group": _sample_name(matched), "protocol": protocol}
        costs = sample.pivot(index="pair", columns=["condition", "layer"], values="kl")
        log_ratios = np.log(costs["constituent"] / costs["crossing"])
        yield _row("cost_ratio", _geometric_mean(log_ratios.mean(axis=1)), **labels)
        for layer in log_ratios:
            yield _row("cost_ratio", _geometric_mean(log_ratios[layer]), layer=layer, **labels)


def _geometric_mean(logs: pd.Series) -> Estimate:
    value, low, high, n = mean_of(logs)
    return Estimate(np.exp(value), np.exp(low), np.exp(high), n)


def _entries(rows: pd.DataFrame, n_layers: int) -> Iterator[Row]:
    rows = rows.assign(preference=rows["own_log_probability"] - rows["last_word_log_probability"])
    middle = layers_at(MIDDLE_DEPTHS, n_layers)

    def preferences(chosen: pd.DataFrame) -> pd.DataFrame:
        return chosen.pivot_table("preference", "item", ["protocol", "condition", "layer"])

    def gains(chosen: pd.DataFrame, protocol: str) -> pd.DataFrame:
        table = preferences(chosen)[protocol]
        return table["entry"] - table["swapped"]

    for (protocol, condition, layer), values in preferences(rows).items():
        yield _row("preference", mean_of(values), group=condition, protocol=protocol, layer=layer)
    subsets = {"all": rows, "not defined by first word": rows[~rows["defined_by_first"]]}
    subsets |= {f"frame {frame}": own for frame, own in rows.groupby("frame")}
    for protocol in PROTOCOLS:
        for layer, values in gains(rows, protocol).items():
            yield _row("gain", mean_of(values), group="all", protocol=protocol, layer=layer)
        for group, subset in subsets.items():
            if not subset.empty:
                gain = gains(subset, protocol)[middle].mean(axis=1)
                yield _row("gain", mean_of(gain), group=group, protocol=protocol)
    in_middle = {protocol: gains(rows, protocol)[middle].mean(axis=1) for protocol in PROTOCOLS}
    yield _row("gain_over_mean", mean_of(in_middle["last"] - in_middle["mean"]), protocol="last")
    of_embeddings = gains(rows, "mean")[0]
    for protocol, gain in in_middle.items():
        yield _row("gain_over_embeddings", mean_of(gain - of_embeddings), protocol=protocol)


def _heads(rows: pd.DataFrame, n_layers: int) -> Iterator[Row]:
    costs = -rows.pivot(index=["condition", "item"], columns=["layer", "head"], values="change")
    harms = costs.clip(lower=0)
    shares = harms.div(harms.sum(axis=1), axis=0)
    by_chance = min(N_CHOSEN_HEADS / costs.shape[1], 1)

    def leading(spans: pd.DataFrame) -> pd.Index:
        return spans.mean().nlargest(N_CHOSEN_HEADS).index

    for kind in costs.index.unique("condition"):
        own_costs, own_shares = costs.loc[kind], shares.loc[kind]
        by_own = pd.Series(
            {item: row[leading(own_costs.drop(item))].sum() for item, row in own_shares.iterrows()}
        )
        by_others = own_shares[leading(costs.drop(kind))].sum(axis=1)
        yield _row("share_of_own_heads", mean_of(by_own), group=kind)
        yield _row("share_of_other_heads", mean_of(by_others), group=kind)
        yield _row("share_by_chance", Estimate(by_chance, np.nan, np.nan, len(by_own)), group=kind)
        yield _row("share_over_chance", mean_of(by_others - by_chance), group=kind)
        yield _row("share_over_half_of_own", mean_of(by_others - by_own / 2), group=kind)
        for layer, head in leading(own_costs):
            cost = mean_of(own_costs[layer, head])
            yield _row("head_cost", cost, group=kind, layer=layer, head=head)


_SUMMARIES: dict[str, Callable[[pd.DataFrame, int], Iterator[Row]]] = {
    "brackets": _brackets,
    "constituents": _constituents,
    "entries": _entries,
    "heads": _heads,
}
