"""The claims of the CAP paper. Drops are means over max, mean and sum unless one is named."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from cap_core.corpora.tasks import TASKS
from cap_core.pooling.choices import AVERAGE
from cap_core.replication.claims import REVERSE, Claim, Figure, exceeds, reproduces, spell
from cap_core.replication.evidence import Evidence, answered, difference, drops, share
from cap_core.results.estimates import Estimate, mean_of
from cap_core.results.information import confounds, partial_spearman, redundancy_by_item
from cap_core.results.paper import POSITIONS, paper_baseline, paper_drops
from cap_core.results.sweeps import Sweep
from cap_core.settings import DEFAULT_MODEL

_TITLES = {name: task.title.lower() for name, task in TASKS.items()}
_WORD_TABLES = {"idm": "table 7", "sp": "table 8", "hp": "table 9"}
_PHRASE_TABLES = {"idm": "table 10", "sp": "table 11", "hp": "table 12"}
_TABLE_1 = {"GPT-2 large": "openai-community/gpt2-large", "Gemma 2B": "google/gemma-2b"}
_GPT2_SIZES = [
    (f"GPT-2 {size} − small", f"openai-community/gpt2-{size}", DEFAULT_MODEL)
    for size in ("medium", "large")
]
_QWEN_SIZES = ("Qwen 2.5, 3B − 0.5B", "Qwen/Qwen2.5-3B", "Qwen/Qwen2.5-0.5B")


def pooling_claims(evidence: Evidence) -> Iterator[Claim]:
    for group in (_baselines, _depth, _phrases, _protocols, _sizes, _tuning, _reduction, _theory):
        yield from group(evidence)
    text = "benepar finds a sentence's top phrases"
    yield reproduces(text, Figure(what="F1 at depth 1, on SST", unit="number"), 0.956, "table 6")


def _baselines(evidence: Evidence) -> Iterator[Claim]:
    for task, title in _TITLES.items():
        ours = Figure.of(f"Accuracy, {title}", share(answered(evidence.find(task))))
        printed = paper_baseline(DEFAULT_MODEL, task, "accuracy")
        yield reproduces("GPT-2's accuracy without pooling is as printed", ours, printed, "table 4")


def _depth(evidence: Evidence) -> Iterator[Claim]:
    text = "Pooling words at the first layer breaks as many answers as printed"
    for task, title in _TITLES.items():
        ours = Figure.of(f"Drop, {title}", share(drops(evidence.find(task), [1])))
        yield reproduces(text, ours, _printed(task, [1]), _WORD_TABLES[task])
    for task, title in _TITLES.items():
        gap = difference(*(drops(evidence.find(task), [depth]) for depth in (1, 100)))
        ours = Figure.of(f"Drop at the first layer − the last, {title}", gap, "points")
        printed = _gap(_printed(task, [1]), _printed(task, [100]), _WORD_TABLES[task])
        yield exceeds("The earlier the pooling, the more it breaks", ours, printed)
    for (task, title), level in product(_TITLES.items(), ("word", "phrase")):
        relapse = _relapse(evidence.find(task, level=level), level)
        ours = Figure.of(f"Largest fall in GPT-2, {level}s of {title}", relapse, "points")
        yield exceeds("Survival does not rise steadily with depth", ours, "shown in figure 2")


def _relapse(sweep: Sweep | None, level: str) -> Estimate | None:
    """Half of the items choose the two layers, and the other half measure the rise."""
    if sweep is None:
        return None
    survival = sweep.by_item(level, AVERAGE).sample(frac=1, random_state=0)
    means, rest = survival.iloc[::2].mean(), survival.iloc[1::2]
    pairs = combinations(survival.columns, 2)
    early, late = max(pairs, key=lambda pair: means[pair[0]] - means[pair[1]], default=[0, 0])
    return difference(rest[early], rest[late])


def _phrases(evidence: Evidence) -> Iterator[Claim]:
    sweep = evidence.find("idm", level="phrase")
    gap = difference(drops(sweep, POSITIONS, "phrase"), drops(evidence.find("idm"), POSITIONS))
    ours = Figure.of("Drop for phrases − words, definitions", gap, "points")
    printed = _gap(_printed("idm", level="phrase"), _printed("idm"), "tables 7, 10")
    yield exceeds("Pooling phrases breaks more than pooling words", ours, printed)
    for task, title in _TITLES.items():
        found = share(drops(evidence.find(task, level="phrase"), [100], "phrase"))
        yield reproduces(
            "Pooling phrases at the last layer breaks as many answers as printed",
            Figure.of(f"Drop, {title}", found),
            _printed(task, [100], level="phrase"),
            _PHRASE_TABLES[task],
        )


def _protocols(evidence: Evidence) -> Iterator[Claim]:
    """On models of the paper's table 1, from which it draws these claims."""
    claims = (
        ("Max pooling breaks the most", "max", "mean"),
        ("Sum breaks the least", "mean", "sum"),
    )
    for (text, *pair), (name, model) in product(claims, _TABLE_1.items()):
        found = (drops(evidence.find("idm", model), POSITIONS, protocol=p) for p in pair)
        what = f"Drop for {' − '.join(pair)}, {name}, definitions"
        printed = [_printed("idm", protocol=p, model=model) for p in pair]
        ours = Figure.of(what, difference(*found), "points")
        yield exceeds(text, ours, _gap(printed[0], printed[1], "table 1"))
    for task, title in _TITLES.items():
        found = (drops(evidence.find(task), POSITIONS, protocol=p) for p in ("max", "sum"))
        ours = Figure.of(f"Drop for max − sum, {title}", difference(*found), "points")
        gap = _printed(task, protocol="max") - _printed(task, protocol="sum")
        yield reproduces("GPT-2's protocols differ as printed", ours, gap, _WORD_TABLES[task])


def _sizes(evidence: Evidence) -> Iterator[Claim]:
    """Paired on the items that both sizes get right, as they answer different ones."""
    cases = [*product(_GPT2_SIZES, TASKS, ["word"]), (_GPT2_SIZES[1], "idm", "phrase")]
    for (name, *models), task, level in [*cases, (_QWEN_SIZES, "idm", "word")]:
        found = (drops(evidence.find(task, m, level=level), POSITIONS, level) for m in models)
        what = f"Drop, {name}, {level}s of {_TITLES[task]}"
        printed = [_printed(task, level=level, model=model) for model in models]
        table = (_WORD_TABLES if level == "word" else _PHRASE_TABLES)[task]
        ours = Figure.of(what, difference(*found), "points")
        claim = exceeds("Larger models are more fragile", ours, _gap(printed[0], printed[1], table))
        if claim.note == REVERSE and printed[0] < printed[1]:
            claim = claim.model_copy(update={"note": f"{REVERSE}, as in the paper's table"})
        yield claim
    models = ["google/gemma-2b", "meta-llama/Meta-Llama-3-8B"]
    found = (drops(evidence.find("idm", model), [1], protocol="max") for model in models)
    ours = Figure.of("Drop for max at the first layer, definitions", difference(*found), "points")
    printed = [_printed("idm", [1], protocol="max", model=model) for model in models]
    text = "Gemma 2B is more fragile than Llama 3 8B"
    yield exceeds(text, ours, _gap(printed[0], printed[1], "table 7"))


def _tuning(evidence: Evidence) -> Iterator[Claim]:
    pairs = {task: [evidence.find(task, tuned=t) for t in (True, False)] for task in TASKS}
    for task, pair in pairs.items():
        gain = difference(*map(answered, pair))
        ours = Figure.of(f"Accuracy, tuned − original, {_TITLES[task]}", gain, "points")
        printed = [paper_baseline(DEFAULT_MODEL, task, "accuracy", t) for t in (True, False)]
        yield exceeds("Fine-tuning raises accuracy", ours, _gap(printed[0], printed[1], "table 4"))
    for task, pair in pairs.items():
        gap = difference(*(drops(sweep, [75, 100]) for sweep in reversed(pair)))
        ours = Figure.of(f"Drop, original − tuned, {_TITLES[task]}", gap, "points")
        printed = [_printed(task, [75, 100], fine_tuned=t) for t in (False, True)]
        text = "Fine-tuning makes the late layers more robust"
        yield exceeds(text, ours, _gap(printed[0], printed[1], _WORD_TABLES[task]))


def _reduction(evidence: Evidence) -> Iterator[Claim]:
    for task, title in _TITLES.items():
        sweep = evidence.find(task)
        found = mean_of(sweep.spans("word")["reduction"]) if sweep else None
        printed = paper_baseline(DEFAULT_MODEL, task, "token_reduction")
        ours = Figure.of(f"Token reduction, {title}", found)
        yield reproduces("Words remove as many tokens as printed", ours, printed, "table 5", 0.005)
    for task, title in _TITLES.items():
        gap = _beyond_random(evidence.find(task, level="random"))
        ours = Figure.of(f"Drop for words − other spans of their sizes, {title}", gap, "points")
        yield exceeds(
            "The drop is more than removing tokens explains", ours, "argued in appendix C"
        )


def _beyond_random(sweep: Sweep | None) -> Estimate | None:
    """On the items whose spans the shuffle moved."""
    if sweep is None or not sweep.has("word", AVERAGE):
        return None
    levels = ("word", "random")
    words, shuffled = (sweep.spans(level)["span_sizes"].sort_index() for level in levels)
    found = (drops(sweep, POSITIONS, level) for level in levels)
    return difference(*(each[words != shuffled] for each in found if each is not None))


def _theory(evidence: Evidence) -> Iterator[Claim]:
    sweep = evidence.find("idm", information=True)
    gained = None
    if sweep:
        gain = sweep.entry.folder.read("lens").pivot(index="item", columns="layer", values="gain")
        # Counted from 0 bits. Layer 0's own bound is negative, which says nothing: the lens
        # reads the last token back, and every prompt ends in the same one.
        middle, last = (gain.iloc[:, at] for at in (gain.shape[1] // 2, -1))
        gained = mean_of((last - middle) - middle)
    what = "Gained in the second half of the layers − the first, definitions"
    ours = Figure.of(what, gained, "bits")
    yield exceeds("Information about the answer comes late", ours, "argued in section 5")
    for task, level in (("idm", "word"), ("idm", "phrase"), ("sp", "word"), ("hp", "word")):
        what = f"Partial ρ of redundancy and safety, {level}s of {_TITLES[task]}"
        ours = _safety(what, evidence.find(task, level=level, information=True), level)
        yield exceeds("Redundant spans are safer to pool", ours, "argued in section 5")


def _safety(what: str, sweep: Sweep | None, level: str) -> Figure:
    """Each item counts once, with its mean rank over the layers."""
    if sweep is None:
        return Figure(what=what, unit="number")
    redundancy = redundancy_by_item(sweep, level)
    safety = -sweep.by_item(level, AVERAGE, "kl").loc[redundancy.index]
    x, y = (table.rank().mean(axis=1) for table in (redundancy, safety))
    return Figure.of(what, partial_spearman(x, y, confounds(sweep, level).loc[x.index]), "number")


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


def _gap(first: float, second: float, source: str) -> str:
    return f"{spell(first - second, 'points')} ({source})"
