"""The claims of the CAP paper. Drops are means over max, mean and sum unless one is named."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

from cap_core.base.settings import DEFAULT_MODEL
from cap_core.corpora.tasks import TASKS
from cap_core.pooling.analysis.controls import accuracy_difference
from cap_core.pooling.analysis.information import FROM_ZERO, late_gain, overall_safety
from cap_core.pooling.analysis.loaded_sweep import copied_among_broken, items_at
from cap_core.pooling.options import AVERAGE
from cap_core.replication.claims import (
    REVERSE,
    Claim,
    Figure,
    exceeds,
    reproduces,
    spell,
)
from cap_core.replication.evidence import CurveChoice, Evidence, drop_gap, measured, share_at
from cap_core.replication.paper_drops import POSITIONS, paper_drops, paper_share
from cap_core.stats.estimates import Estimate

_TITLES = {name: task.title.lower() for name, task in TASKS.items()}
_WORD_TABLES = {"idm": "table 7", "sp": "table 8", "hp": "table 9"}
_PHRASE_TABLES = {"idm": "table 10", "sp": "table 11", "hp": "table 12"}
_TABLE_1 = {"GPT-2 large": "openai-community/gpt2-large", "Gemma 2B": "google/gemma-2b"}
# A comparison of sizes: its name, the larger model and the smaller.
_GPT2_MEDIUM = ("GPT-2 medium − small", "openai-community/gpt2-medium", DEFAULT_MODEL)
_GPT2_LARGE = ("GPT-2 large − small", "openai-community/gpt2-large", DEFAULT_MODEL)
_QWEN_3B = ("Qwen 2.5, 3B − 0.5B", "Qwen/Qwen2.5-3B", "Qwen/Qwen2.5-0.5B")


def pooling_claims(evidence: Evidence) -> Iterator[Claim]:
    yield from _unpooled(evidence)
    yield from _depth(evidence)
    yield from _phrases(evidence)
    yield from _protocols(evidence)
    yield from _sizes(evidence)
    yield from _families(evidence)
    yield from _tuning(evidence)
    yield from _reduction(evidence)
    yield from _information(evidence)
    text = "benepar finds a sentence's top phrases"
    yield reproduces(text, Figure(what="F1 at depth 1, on SST", unit="number"), 0.956, "table 6")


def copying_figures(evidence: Evidence) -> Iterator[Figure]:
    """How much of the drop in GPT-2's hypernyms at the first layer is the loss of copying."""

    def copied(found: CurveChoice) -> Estimate:
        listed, _ = items_at(found.sweep.items, found.sweep.pooled, found.level, found.protocol, 0)
        return copied_among_broken(listed)

    find = partial(evidence.find, "hp", at=[1])
    yield share_at("Drop, as in the paper", find())
    what = "Share of the broken answers that were in the prompt"
    yield measured(what, "share", "curves", copied, find())
    yield share_at("Drop where the answer is not in the prompt", find(target_in_prompt=False))
    yield share_at("Drop when each word keeps only its last token", find(protocol="last"))
    for place, inside in (("in", True), ("not in", False)):
        started = find(departures=["start token"], target_in_prompt=inside)
        yield share_at(f"Drop after a start token, answer {place} the prompt", started)
    yield share_at("Drop with spaces for underscores", find(departures=["spaces for underscores"]))


def _unpooled(evidence: Evidence) -> Iterator[Claim]:
    for task, title in _TITLES.items():
        ours = share_at(f"Accuracy, {title}", evidence.find(task), "baseline_accuracy")
        printed = paper_share(DEFAULT_MODEL, task, "accuracy")
        yield reproduces("GPT-2's accuracy without pooling is as printed", ours, printed, "table 4")


def _depth(evidence: Evidence) -> Iterator[Claim]:
    text = "Pooling words at the first layer breaks as many answers as printed"
    for task, title in _TITLES.items():
        ours = share_at(f"Drop, {title}", evidence.find(task, at=[1]))
        yield reproduces(text, ours, _printed(task, [1]), _WORD_TABLES[task])
    for task, title in _TITLES.items():
        first, last = (evidence.find(task, at=[depth]) for depth in (1, 100))
        ours = drop_gap(f"Drop at the first layer − the last, {title}", first, last)
        printed = _printed_gap([_printed(task, [1]), _printed(task, [100])], _WORD_TABLES[task])
        yield exceeds("The earlier the pooling, the more it breaks", ours, printed)
    for (task, title), level in product(_TITLES.items(), ("word", "phrase")):
        what = f"Largest fall in GPT-2, {level}s of {title}"
        found = evidence.find(task, level=level)
        ours = measured(what, "points", "difference", lambda one: one.curve.largest_fall(), found)
        claim = exceeds("Survival does not rise steadily with depth", ours, "shown in figure 2")
        yield claim.with_rule("Half of the items choose the two layers, and the rest measure it.")


def _phrases(evidence: Evidence) -> Iterator[Claim]:
    phrases, words = (evidence.find("idm", level=level) for level in ("phrase", "word"))
    ours = drop_gap("Drop for phrases − words, definitions", phrases, words)
    printed = _printed_gap([_printed("idm", level="phrase"), _printed("idm")], "tables 7, 10")
    yield exceeds("Pooling phrases breaks more than pooling words", ours, printed)
    for task, title in _TITLES.items():
        yield reproduces(
            "Pooling phrases at the last layer breaks as many answers as printed",
            share_at(f"Drop, {title}", evidence.find(task, at=[100], level="phrase")),
            _printed(task, [100], level="phrase"),
            _PHRASE_TABLES[task],
        ).with_rule("Our parser and rule for spans are not the paper's.")
    for task, title in _TITLES.items():
        found = evidence.find(
            task, at=[100], level="phrase", departures=["the paper’s phrase rule"]
        )
        yield reproduces(
            "They do so under the paper's own rule for phrases",
            share_at(f"Drop by that rule, {title}", found),
            _printed(task, [100], level="phrase"),
            _PHRASE_TABLES[task],
        ).with_rule("The parser is still ours.")


def _protocols(evidence: Evidence) -> Iterator[Claim]:
    def check(text: str, pair: Sequence[str], name: str, model: str, table: str) -> Claim:
        first, second = (evidence.find("idm", model, protocol=p) for p in pair)
        ours = drop_gap(f"Drop for {' − '.join(pair)}, {name}, definitions", first, second)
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
        yield large.with_other_reading(
            check(text, pair, "GPT-2 small", DEFAULT_MODEL, "table 7"), choice
        )
        yield gemma.with_rule(choice)
    for task, title in _TITLES.items():
        first, second = (evidence.find(task, protocol=p) for p in ("max", "sum"))
        ours = drop_gap(f"Drop for max − sum, {title}", first, second)
        printed = _printed(task, protocol="max") - _printed(task, protocol="sum")
        yield reproduces("GPT-2's protocols differ as printed", ours, printed, _WORD_TABLES[task])


def _sizes(evidence: Evidence) -> Iterator[Claim]:
    cases = [
        *product((_GPT2_MEDIUM, _GPT2_LARGE), TASKS, ["word"]),
        (_GPT2_LARGE, "idm", "phrase"),
        (_QWEN_3B, "idm", "word"),
    ]
    for (name, *models), task, level in cases:
        large, small = (evidence.find(task, model, level=level) for model in models)
        ours = drop_gap(f"Drop, {name}, {level}s of {_TITLES[task]}", large, small)
        printed = [_printed(task, level=level, model=model) for model in models]
        table = (_WORD_TABLES if level == "word" else _PHRASE_TABLES)[task]
        claim = exceeds("Larger models are more fragile", ours, _printed_gap(printed, table))
        if claim.note == REVERSE and printed[0] < printed[1]:
            claim = claim.with_note("as in the paper's table")
        yield claim


def _families(evidence: Evidence) -> Iterator[Claim]:
    models = ["google/gemma-2b", "meta-llama/Meta-Llama-3-8B"]
    gemma, llama = (evidence.find("idm", model, at=[1], protocol="max") for model in models)
    ours = drop_gap("Drop for max at the first layer, definitions", gemma, llama)
    printed = [_printed("idm", [1], protocol="max", model=model) for model in models]
    text = "Gemma 2B is more fragile than Llama 3 8B"
    yield exceeds(text, ours, _printed_gap(printed, "table 7"))


def _tuning(evidence: Evidence) -> Iterator[Claim]:
    late = partial(evidence.find, at=[75, 100])
    pairs = {task: (late(task, tuned=True), late(task, tuned=False)) for task in TASKS}

    def gain(tuned: CurveChoice, original: CurveChoice) -> Estimate:
        return accuracy_difference(tuned.sweep, original.sweep)

    for task, pair in pairs.items():
        what = f"Accuracy, tuned − original, {_TITLES[task]}"
        ours = measured(what, "points", "difference", gain, *pair)
        printed = [paper_share(DEFAULT_MODEL, task, "accuracy", t) for t in (True, False)]
        yield exceeds("Fine-tuning raises accuracy", ours, _printed_gap(printed, "table 4"))
    for task, (tuned, original) in pairs.items():
        ours = drop_gap(f"Drop, original − tuned, {_TITLES[task]}", original, tuned)
        printed = [_printed(task, [75, 100], fine_tuned=t) for t in (False, True)]
        text = "Fine-tuning makes the late layers more robust"
        claim = exceeds(text, ours, _printed_gap(printed, _WORD_TABLES[task]))
        yield claim.with_rule("Late means at 75% and 100% of the depth.")


def _reduction(evidence: Evidence) -> Iterator[Claim]:
    text = "Words remove as many tokens as printed"
    choice = (
        "The paper prints whole percentages, but this slack was chosen with our results in hand. "
        "The other reading has none. Ours is over the right answers."
    )
    for task, title in _TITLES.items():
        ours = share_at(f"Token reduction, {title}", evidence.find(task), "token_reduction")
        printed = paper_share(DEFAULT_MODEL, task, "token_reduction")
        strict = ours.model_copy(update={"what": "without the slack"})
        other = reproduces(text, strict, printed, "table 5")
        yield reproduces(text, ours, printed, "table 5", 0.005).with_other_reading(other, choice)
    text = "The drop is more than removing tokens explains"
    for task, title in _TITLES.items():
        shuffled, words = evidence.find(task, level="random"), None
        if shuffled and shuffled.sweep.has("word", AVERAGE):
            words = shuffled._replace(level="word")
        ours = drop_gap(
            f"Drop for words − other spans of their sizes, {title}", words, shuffled, moved=True
        )
        claim = exceeds(text, ours, "argued in appendix C")
        yield claim.with_rule("Only the items whose spans the shuffle moved are counted.")


def _information(evidence: Evidence) -> Iterator[Claim]:
    def late(what: str, task: str, from_zero: bool) -> Claim:
        found = evidence.find(task, information=True)
        ours = measured(
            what, "bits", "information", lambda one: late_gain(one.sweep, from_zero), found
        )
        return exceeds("Information about the answer comes late", ours, "argued in section 5")

    for task, title in _TITLES.items():
        what = f"Gained in the second half of the layers − the first, {title}"
        other = late("with layer 0 counted as 0 bits", task, True)
        yield late(what, task, False).with_other_reading(other, FROM_ZERO)
    for task, level in product(TASKS, ("word", "phrase")):
        what = f"Partial ρ of redundancy and safety, {level}s of {_TITLES[task]}"
        found = evidence.find(task, level=level, information=True)
        ours = measured(
            what, "number", "information", lambda one: overall_safety(one.sweep, one.level), found
        )
        yield exceeds("Redundant spans are safer to pool", ours, "argued in section 5").with_rule(
            "Each item has its mean rank over the layers. The tokens removed, and whether "
            "position 0 is pooled, are held constant."
        )


def _printed(
    task: str,
    positions: Sequence[int] = POSITIONS,
    *,
    level: str = "word",
    protocol: str = AVERAGE,
    model: str = DEFAULT_MODEL,
    fine_tuned: bool = False,
) -> float:
    """The mean of the paper's drops at these depths."""
    cells = paper_drops(model, 1, fine_tuned)
    wanted = (cells[["task", "level", "protocol"]] == [task, level, protocol]).all(axis=1)
    return float(cells.loc[wanted & cells["position_percent"].isin(positions), "drop"].mean())


def _printed_gap(pair: Sequence[float], source: str) -> str:
    return f"{spell(pair[0] - pair[1], 'points')} ({source})"
