"""Our own four tests of what is inside a span: their estimates, and the answers that these give.

The rules are those of docs/method/inside-tests.md. Reading a ``Finding`` needs no model library.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import pandas as pd

from cap_core.base.names import model_name
from cap_core.base.records import Record
from cap_core.inside.findings.manifest import SPAN_KINDS, FindingManifest
from cap_core.inside.findings.summary import report_finding
from cap_core.inside.options import FRAMES
from cap_core.replication.claims import Figure, Unit
from cap_core.results.folder import ResultFolder

Answer = Literal["yes", "no", "unclear"]


class Point(Record):
    """A row of a finding's report. A point with no layer is over all the layers that are tested."""

    measure: str
    group: str = ""
    protocol: str = ""
    layer: int | None = None
    head: int | None = None
    value: float
    low: float | None = None
    high: float | None = None
    n: int

    def as_figure(self, what: str = "", unit: Unit = "number") -> Figure:
        return Figure(
            what=what, unit=unit, **self.model_dump(include={"value", "low", "high", "n"})
        )


def points_of(summary: pd.DataFrame) -> tuple[Point, ...]:
    summary = summary.rename(columns={"value_ci_low": "low", "value_ci_high": "high"})
    return tuple(Point(**row.dropna().to_dict()) for _, row in summary.iterrows())


class Finding(Record):
    """One question, asked of one model. It has no points if the model could not be read."""

    question: str
    model: str
    n_layers: int
    command: str
    warnings: tuple[str, ...]
    points: tuple[Point, ...]

    @classmethod
    def of(cls, folder: ResultFolder[FindingManifest]) -> "Finding":
        manifest = folder.manifest
        name = model_name(manifest.model.name)
        return cls(
            question=manifest.settings.question,
            model="GPT-2" if name == "gpt2" else name,
            n_layers=manifest.model.n_layers,
            command=manifest.command,
            warnings=manifest.warnings,
            points=points_of(report_finding(folder).drop(columns="question")),
        )

    def select(self, measure: str, **labels: Any) -> list[Point]:
        return [
            point
            for point in self.points
            if point.measure == measure
            and all(getattr(point, name) == wanted for name, wanted in labels.items())
        ]


class Statement(NamedTuple):
    """It is true of a model if the whole interval of each of its points is beyond the threshold."""

    text: str
    measures: dict[str, str]
    """Each with its description."""
    labels: dict[str, Any]
    unit: Unit = "number"
    threshold: float = 0
    sign: int = 1
    """-1 if the intervals must lie below the threshold."""

    def figures(self, finding: Finding) -> list[Figure]:
        return [
            point.as_figure(what, self.unit)
            for measure, what in self.measures.items()
            for point in finding.select(measure, **self.labels)
        ]

    def answer(self, finding: Finding) -> Answer | None:
        """None if the finding does not have these points."""
        sides = {figure.side_of(self.threshold) * self.sign for figure in self.figures(finding)}
        if not sides:
            return None
        if -1 in sides:
            return "no"
        return "yes" if sides == {1} else "unclear"


def _merges_later(text: str, group: str) -> Statement:
    return Statement(text, {"layers_later": "Layers later"}, {"group": group})


def _is_cheaper(text: str, group: str, protocol: str) -> Statement:
    labels = {"group": group, "protocol": protocol, "layer": None}
    measures = {"cost_ratio": "Constituent’s cost ÷ crossing span’s"}
    return Statement(text, measures, labels, threshold=1, sign=-1)


def _gains(text: str, protocol: str, group: str = "all") -> Statement:
    labels = {"group": group, "protocol": protocol, "layer": None}
    return Statement(text, {"gain": "Gain over a swapped first word, in nats"}, labels)


def _gains_more(text: str, measure: str, protocol: str) -> Statement:
    return Statement(text, {measure: "Difference in gain, in nats"}, {"protocol": protocol})


FOLLOWS_BRACKETS = _merges_later(
    "A token merges later where a bracket closes, between words of like class and frequency",
    "matched",
)
CHEAPER_BY_LAST = _is_cheaper(
    "A constituent is cheaper to reduce to its last token than a matched crossing span",
    "matched",
    "last",
)
CHEAPER_BY_MEAN = _is_cheaper("A constituent is cheaper to average", "matched", "mean")
LAST_HOLDS_MEANING = _gains(
    "An entry’s last token reads more as the entry than after another first word", "last"
)
MEAN_HOLDS_MEANING = _gains("An entry’s mean does so too", "mean")
LAST_BEATS_MEAN = _gains_more("The last token gains more than the mean", "gain_over_mean", "last")
LAST_BEATS_EMBEDDINGS = _gains_more(
    "The last token gains more than the mean at layer 0", "gain_over_embeddings", "last"
)
MEAN_BEATS_EMBEDDINGS = _gains_more(
    "The mean gains more than at layer 0 (a test added after seeing the result)",
    "gain_over_embeddings",
    "mean",
)
GAINS_WITHOUT_COPYING = _gains(
    "The last token gains where the definition lacks the first word",
    "last",
    "not defined by first word",
)
SHARES_HEADS = {
    kind: Statement(
        f"{kind.capitalize()}s are joined by the heads that join the other two kinds",
        {
            "share_over_chance": "Their share − five random heads’",
            "share_over_half_of_own": "Their share − half that of the kind’s own heads",
        },
        {"group": kind},
        "points",
    )
    for kind in SPAN_KINDS
}

MAIN_STATEMENTS = {
    "brackets": (FOLLOWS_BRACKETS,),
    "constituents": (CHEAPER_BY_LAST, CHEAPER_BY_MEAN),
    "entries": (LAST_HOLDS_MEANING, MEAN_HOLDS_MEANING),
    "heads": tuple(SHARES_HEADS.values()),
}
"""Those that answer each question."""
FURTHER_STATEMENTS = {
    "brackets": (
        _merges_later("A token merges later where a bracket closes, without matching", "unmatched"),
    ),
    "constituents": (
        _is_cheaper(
            "A constituent is cheaper by its last token, without matching", "unmatched", "last"
        ),
        _is_cheaper("A constituent is cheaper to average, without matching", "unmatched", "mean"),
    ),
    "entries": (
        LAST_BEATS_MEAN,
        LAST_BEATS_EMBEDDINGS,
        MEAN_BEATS_EMBEDDINGS,
        GAINS_WITHOUT_COPYING,
        _gains("The mean gains where it lacks the first word", "mean", "not defined by first word"),
        *(
            _gains(f"{subject} gains in the frame “{frame}”", protocol, f"frame {frame}")
            for protocol, subject in (("last", "The last token"), ("mean", "The mean"))
            for frame in FRAMES
        ),
    ),
    "heads": (),
}


class Check(NamedTuple):
    """A statement, as tested on one model."""

    statement: str
    model: str
    figures: Sequence[Figure]
    answer: Answer


def checks(findings: Sequence[Finding]) -> list[Check]:
    return [
        Check(statement.text, finding.model, statement.figures(finding), answer)
        for question in MAIN_STATEMENTS
        for statement in (*MAIN_STATEMENTS[question], *FURTHER_STATEMENTS[question])
        for finding in about(findings, question)
        if (answer := statement.answer(finding))
    ]


def about(findings: Iterable[Finding], question: str) -> list[Finding]:
    """Those that have points."""
    return [finding for finding in findings if finding.question == question and finding.points]


def first_preferring(finding: Finding, protocol: str) -> int | None:
    """The first layer tried at which entries read more as themselves than as their last words."""
    curve = finding.select("preference", group="entry", protocol=protocol)
    return next((point.layer for point in curve if point.as_figure().side_of(0) > 0), None)


def checks_table(findings: Sequence[Finding]) -> pd.DataFrame:
    """The estimates that decide each statement, unrounded."""
    rows = [
        [
            check.statement,
            check.model,
            each.what,
            each.value,
            each.low,
            each.high,
            each.n,
            check.answer,
        ]
        for check in checks(findings)
        for each in check.figures
    ]
    numbers = ["value", "value_ci_low", "value_ci_high", "n"]
    return pd.DataFrame(rows, columns=["statement", "model", "measure", *numbers, "answer"])


def points_table(findings: Iterable[Finding]) -> pd.DataFrame:
    """Every estimate, as ``report`` gives it."""
    rows = [
        {"model": finding.model, "question": finding.question, **point.model_dump()}
        for finding in findings
        for point in finding.points
    ]
    return pd.DataFrame(rows).rename(columns={"low": "value_ci_low", "high": "value_ci_high"})
