"""The claims of the CAP paper. Drops are means over max, mean and sum unless one is named."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

from cap_core.base.names import same_model
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.corpora.tasks import TASKS
from cap_core.models.layers import layer_at
from cap_core.pooling.analysis.controls import SweepCurve, accuracy_difference, drop_difference
from cap_core.pooling.analysis.information import FROM_ZERO, late_gain, overall_safety
from cap_core.pooling.analysis.loaded_sweep import Sweep, copied_among_broken, items_at
from cap_core.pooling.analysis.summary import estimate_in, summarise
from cap_core.pooling.options import AVERAGE, protocols_for
from cap_core.replication.claims import (
    REVERSE,
    Claim,
    Figure,
    Source,
    Unit,
    exceeds,
    reproduces,
    spell,
)
from cap_core.replication.paper_drops import POSITIONS, paper_drops, paper_share, papers_template
from cap_core.stats.estimates import Estimate

_TITLES = {name: task.title.lower() for name, task in TASKS.items()}
_WORD_TABLES = {"idm": "table 7", "sp": "table 8", "hp": "table 9"}
_PHRASE_TABLES = {"idm": "table 10", "sp": "table 11", "hp": "table 12"}
_TABLE_1 = {"GPT-2 large": "openai-community/gpt2-large", "Gemma 2B": "google/gemma-2b"}
_GPT2_SIZES = [
    (f"GPT-2 {size} − small", f"openai-community/gpt2-{size}", DEFAULT_MODEL)
    for size in ("medium", "large")
]
_QWEN_SIZES = ("Qwen 2.5, 3B − 0.5B", "Qwen/Qwen2.5-3B", "Qwen/Qwen2.5-0.5B")


class Side(NamedTuple):
    """A curve of a sweep, at relative depths given in percent."""

    sweep: Sweep
    level: str
    protocol: str
    positions: tuple[int, ...]
    target_in_prompt: bool | None

    @property
    def curve(self) -> SweepCurve:
        return SweepCurve(self.sweep, self.level, self.protocol)

    @property
    def source(self) -> Source:
        fields = self._asdict()
        return Source(result=fields.pop("sweep").entry.folder.path.name, **fields)


@dataclass(frozen=True)
class Evidence:
    sweeps: Sequence[Sweep]

    def find(
        self,
        task: str,
        model: str = DEFAULT_MODEL,
        *,
        at: Sequence[int] = POSITIONS,
        level: str = "word",
        protocol: str = AVERAGE,
        tuned: bool = False,
        departures: Sequence[str] = (),
        information: bool = False,
        target_in_prompt: bool | None = None,
    ) -> Side | None:
        """The largest sweep that has the setting at all four of the paper's depths."""

        def fits(sweep: Sweep) -> bool:
            manifest, settings = sweep.manifest, sweep.manifest.settings
            origin, n_layers = manifest.model.tuned_from, manifest.model.n_layers
            base = origin or manifest.model
            return (
                settings.task == task
                and same_model(base.name, model)
                and not base.revision.startswith("sha256:")  # weights that may have been changed
                and manifest.template == papers_template(model, task)
                and (origin.source == task if origin and tuned else not origin and not tuned)
                and set(settings.departures()) - {"own template"} == set(departures)
                and (settings.dtype, manifest.answers) == ("float32", "token")
                and level in settings.levels
                and set(protocols_for(protocol)) <= set(settings.protocols)
                and {layer_at(p / 100, n_layers) for p in POSITIONS} <= set(manifest.layers)
                and (settings.information or not information)
            )

        found = max(filter(fits, self.sweeps), key=lambda s: s.manifest.counts.scored, default=None)
        return Side(found, level, protocol, tuple(at), target_in_prompt) if found else None


def pooling_claims(evidence: Evidence) -> Iterator[Claim]:
    for group in (_unpooled, _depth, _phrases, _protocols, _sizes, _tuning, _reduction, _theory):
        yield from group(evidence)
    text = "benepar finds a sentence's top phrases"
    yield reproduces(text, Figure(what="F1 at depth 1, on SST", unit="number"), 0.956, "table 6")


def copying_figures(evidence: Evidence) -> Iterator[Figure]:
    """What the near-total drop of hypernyms at the first layer is made of."""

    def copied(side: Side) -> Estimate:
        listed, _ = items_at(side.sweep.items, side.sweep.pooled, side.level, side.protocol, 0)
        return copied_among_broken(listed)

    find = partial(evidence.find, "hp", at=[1])
    yield _point("Drop, as in the paper", find())
    what = "Share of the broken answers that were in the prompt"
    yield _figure(what, "share", "curves", copied, find())
    yield _point("Drop where the answer is not in the prompt", find(target_in_prompt=False))
    yield _point("Drop when each word keeps only its last token", find(protocol="last"))
    for place, inside in (("in", True), ("not in", False)):
        started = find(departures=["start token"], target_in_prompt=inside)
        yield _point(f"Drop after a start token, answer {place} the prompt", started)
    yield _point("Drop with spaces for underscores", find(departures=["spaces for underscores"]))


def _unpooled(evidence: Evidence) -> Iterator[Claim]:
    for task, title in _TITLES.items():
        ours = _point(f"Accuracy, {title}", evidence.find(task), "baseline_accuracy")
        printed = paper_share(DEFAULT_MODEL, task, "accuracy")
        yield reproduces("GPT-2's accuracy without pooling is as printed", ours, printed, "table 4")


def _depth(evidence: Evidence) -> Iterator[Claim]:
    text = "Pooling words at the first layer breaks as many answers as printed"
    for task, title in _TITLES.items():
        ours = _point(f"Drop, {title}", evidence.find(task, at=[1]))
        yield reproduces(text, ours, _printed(task, [1]), _WORD_TABLES[task])
    for task, title in _TITLES.items():
        first, last = (evidence.find(task, at=[depth]) for depth in (1, 100))
        ours = _gap(f"Drop at the first layer − the last, {title}", first, last)
        printed = _printed_gap([_printed(task, [1]), _printed(task, [100])], _WORD_TABLES[task])
        yield exceeds("The earlier the pooling, the more it breaks", ours, printed)
    for (task, title), level in product(_TITLES.items(), ("word", "phrase")):
        what = f"Largest fall in GPT-2, {level}s of {title}"
        side = evidence.find(task, level=level)
        ours = _figure(what, "points", "difference", lambda s: s.curve.largest_fall(), side)
        claim = exceeds("Survival does not rise steadily with depth", ours, "shown in figure 2")
        yield claim.explained("Half of the items choose the two layers, and the rest measure it.")


def _phrases(evidence: Evidence) -> Iterator[Claim]:
    phrases, words = (evidence.find("idm", level=level) for level in ("phrase", "word"))
    ours = _gap("Drop for phrases − words, definitions", phrases, words)
    printed = _printed_gap([_printed("idm", level="phrase"), _printed("idm")], "tables 7, 10")
    yield exceeds("Pooling phrases breaks more than pooling words", ours, printed)
    for task, title in _TITLES.items():
        yield reproduces(
            "Pooling phrases at the last layer breaks as many answers as printed",
            _point(f"Drop, {title}", evidence.find(task, at=[100], level="phrase")),
            _printed(task, [100], level="phrase"),
            _PHRASE_TABLES[task],
        ).explained("Our parser and rule for spans are not the paper's.")
    for task, title in _TITLES.items():
        side = evidence.find(task, at=[100], level="phrase", departures=["the paper’s phrase rule"])
        yield reproduces(
            "They do so under the paper's own rule for phrases",
            _point(f"Drop by that rule, {title}", side),
            _printed(task, [100], level="phrase"),
            _PHRASE_TABLES[task],
        ).explained("The parser is still ours.")


def _protocols(evidence: Evidence) -> Iterator[Claim]:
    def check(text: str, pair: Sequence[str], name: str, model: str, table: str) -> Claim:
        first, second = (evidence.find("idm", model, protocol=p) for p in pair)
        ours = _gap(f"Drop for {' − '.join(pair)}, {name}, definitions", first, second)
        printed = [_printed("idm", protocol=p, model=model) for p in pair]
        return exceeds(text, ours, _printed_gap(printed, table))

    claims = {
        "Max pooling breaks the most": ("max", "mean"),
        "Sum breaks the least": ("mean", "sum"),
    }
    choice = (
        "The paper draws this from the models of its table 1. We turned to those after seeing "
        "the result for GPT-2 small, which is the other reading."
    )
    for text, pair in claims.items():
        large, gemma = (check(text, pair, *model, "table 1") for model in _TABLE_1.items())
        yield large.beside(check(text, pair, "GPT-2 small", DEFAULT_MODEL, "table 7"), choice)
        yield gemma.explained(choice)
    for task, title in _TITLES.items():
        first, second = (evidence.find(task, protocol=p) for p in ("max", "sum"))
        ours = _gap(f"Drop for max − sum, {title}", first, second)
        printed = _printed(task, protocol="max") - _printed(task, protocol="sum")
        yield reproduces("GPT-2's protocols differ as printed", ours, printed, _WORD_TABLES[task])


def _sizes(evidence: Evidence) -> Iterator[Claim]:
    cases = [*product(_GPT2_SIZES, TASKS, ["word"]), (_GPT2_SIZES[1], "idm", "phrase")]
    for (name, *models), task, level in [*cases, (_QWEN_SIZES, "idm", "word")]:
        large, small = (evidence.find(task, model, level=level) for model in models)
        ours = _gap(f"Drop, {name}, {level}s of {_TITLES[task]}", large, small)
        printed = [_printed(task, level=level, model=model) for model in models]
        table = (_WORD_TABLES if level == "word" else _PHRASE_TABLES)[task]
        claim = exceeds("Larger models are more fragile", ours, _printed_gap(printed, table))
        agree = claim.note == REVERSE and printed[0] < printed[1]
        yield claim.noting("as in the paper's table" * agree)
    models = ["google/gemma-2b", "meta-llama/Meta-Llama-3-8B"]
    gemma, llama = (evidence.find("idm", model, at=[1], protocol="max") for model in models)
    ours = _gap("Drop for max at the first layer, definitions", gemma, llama)
    printed = [_printed("idm", [1], protocol="max", model=model) for model in models]
    text = "Gemma 2B is more fragile than Llama 3 8B"
    yield exceeds(text, ours, _printed_gap(printed, "table 7"))


def _tuning(evidence: Evidence) -> Iterator[Claim]:
    pairs = {t: [evidence.find(t, at=[75, 100], tuned=x) for x in (True, False)] for t in TASKS}

    def gain(tuned: Side, original: Side) -> Estimate:
        return accuracy_difference(tuned.sweep, original.sweep)

    for task, sides in pairs.items():
        what = f"Accuracy, tuned − original, {_TITLES[task]}"
        ours = _figure(what, "points", "difference", gain, *sides)
        printed = [paper_share(DEFAULT_MODEL, task, "accuracy", t) for t in (True, False)]
        yield exceeds("Fine-tuning raises accuracy", ours, _printed_gap(printed, "table 4"))
    for task, (tuned, original) in pairs.items():
        ours = _gap(f"Drop, original − tuned, {_TITLES[task]}", original, tuned)
        printed = [_printed(task, [75, 100], fine_tuned=t) for t in (False, True)]
        text = "Fine-tuning makes the late layers more robust"
        claim = exceeds(text, ours, _printed_gap(printed, _WORD_TABLES[task]))
        yield claim.explained("Late means at 75% and 100% of the depth.")


def _reduction(evidence: Evidence) -> Iterator[Claim]:
    text = "Words remove as many tokens as printed"
    choice = (
        "The paper prints whole percentages, but this slack was chosen with our results in hand. "
        "The other reading has none. Ours is over the right answers."
    )
    for task, title in _TITLES.items():
        ours = _point(f"Token reduction, {title}", evidence.find(task), "token_reduction")
        printed = paper_share(DEFAULT_MODEL, task, "token_reduction")
        strict = ours.model_copy(update={"what": "without the slack"})
        other = reproduces(text, strict, printed, "table 5")
        yield reproduces(text, ours, printed, "table 5", 0.005).beside(other, choice)
    text = "The drop is more than removing tokens explains"
    for task, title in _TITLES.items():
        shuffled, words = evidence.find(task, level="random"), None
        if shuffled and shuffled.sweep.has("word", AVERAGE):
            words = shuffled._replace(level="word")
        ours = _gap(f"Drop for words − other spans of their sizes, {title}", words, shuffled, True)
        claim = exceeds(text, ours, "argued in appendix C")
        yield claim.explained("Only the items whose spans the shuffle moved are counted.")


def _theory(evidence: Evidence) -> Iterator[Claim]:
    def late(what: str, task: str, from_zero: bool) -> Claim:
        side = evidence.find(task, information=True)
        ours = _figure(what, "bits", "information", lambda s: late_gain(s.sweep, from_zero), side)
        return exceeds("Information about the answer comes late", ours, "argued in section 5")

    for task, title in _TITLES.items():
        what = f"Gained in the second half of the layers − the first, {title}"
        other = late("with layer 0 counted as 0 bits", task, True)
        yield late(what, task, False).beside(other, FROM_ZERO)
    for task, level in product(TASKS, ("word", "phrase")):
        what = f"Partial ρ of redundancy and safety, {level}s of {_TITLES[task]}"
        side = evidence.find(task, level=level, information=True)
        ours = _figure(
            what, "number", "information", lambda s: overall_safety(s.sweep, s.level), side
        )
        yield exceeds("Redundant spans are safer to pool", ours, "argued in section 5").explained(
            "Each item has its mean rank over the layers. The tokens removed, and whether "
            "position 0 is pooled, are held constant."
        )


def _figure(
    what: str, unit: Unit, view: str, measure: Callable[..., Estimate], *sides: Side | None
) -> Figure:
    """A measure of these sides. It has no value if one of them is not stored."""
    found = [side for side in sides if side]
    estimate = measure(*found) if len(found) == len(sides) else None
    return Figure.of(what, estimate, unit, view, *(side.source for side in found))


def _point(what: str, side: Side | None, column: str = "drop") -> Figure:
    """A column of the sweep's summary, at the side's first depth."""

    def measure(side: Side) -> Estimate:
        sweep, level, protocol, positions, target_in_prompt = side
        layer = layer_at(positions[0] / 100, sweep.manifest.model.n_layers)
        rows = sweep.pooled[(sweep.pooled["layer"] == layer) & (sweep.pooled["level"] == level)]
        summary = summarise(sweep.manifest, sweep.items_with(target_in_prompt), rows)
        row = summary.set_index(["level", "protocol", "layer"]).loc[level, protocol, layer]
        return estimate_in(row, column)

    return _figure(what, "share", "curves", measure, side)


def _gap(what: str, first: Side | None, second: Side | None, moved: bool = False) -> Figure:
    """The first drop less the second."""

    def measure(one: Side, other: Side) -> Estimate:
        return drop_difference((one.curve, one.positions), (other.curve, other.positions), moved)

    return _figure(what, "points", "moved" if moved else "difference", measure, first, second)


def _printed(
    task: str,
    positions: Sequence[int] = POSITIONS,
    *,
    level: str = "word",
    protocol: str = AVERAGE,
    model: str = DEFAULT_MODEL,
    fine_tuned: bool = False,
) -> float:
    cells = paper_drops(model, 1, fine_tuned)
    wanted = (cells[["task", "level", "protocol"]] == [task, level, protocol]).all(axis=1)
    return float(cells.loc[wanted & cells["position_percent"].isin(positions), "drop"].mean())


def _printed_gap(pair: Sequence[float], source: str) -> str:
    return f"{spell(pair[0] - pair[1], 'points')} ({source})"
