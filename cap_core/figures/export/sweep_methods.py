"""How a sweep of items was run, in the sentences of a paper, and what limits its findings."""

from collections.abc import Collection, Iterator, Sequence

from cap_core.base.plurals import counted
from cap_core.corpora.blimp import BLIMP_TASK
from cap_core.corpora.tasks import TASKS
from cap_core.engine.variants import PROTOCOL_NAMES, SITES
from cap_core.pooling.analysis.analysis import Analysis
from cap_core.pooling.analysis.controls import DELETED, LAST, RANDOM, START
from cap_core.pooling.analysis.wording import layers_named, listed
from cap_core.pooling.options import SpanOptions
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.text.span_warnings import FEWEST_RIGHT

_SPANS = {
    "word": "words",
    "phrase": "phrases",
    "given": "the marked spans",
    "random": "random spans of the words’ sizes",
    "random-phrase": "random spans of the phrases’ sizes",
    "random-given": "random spans of the marked spans’ sizes",
}
_RIGHT = {
    "token": "its target was the likeliest token",
    "sequence": "each token of its target was the likeliest after those before it",
    "pair": "its target’s log-probability exceeded its foil’s, and the margin is their difference",
}
_CONTROLS = {
    RANDOM: "pooling random spans of the same sizes",
    LAST: "keeping only each span’s last token",
    DELETED: "deleting the spans’ vectors at that layer",
    START: "repeating the runs after a start token",
}
_SPAN_CAVEATS = {
    "position_0_pooled": "a pooled span holds position 0, whose outsized vector can swamp it",
    "last_token_pooled": "a pooled span ends the prompt, so it holds the vector from which the "
    "answer is read",
    "target_in_prompt": "the target occurs in the prompt, so pooling may test copying and not "
    "meaning",
}


def spans_in_words(level: str) -> str:
    return _SPANS.get(level, level)


def protocols_in_words(protocols: Sequence[str]) -> str:
    return listed([PROTOCOL_NAMES.get(name, name) for name in protocols])


def how_spans_were_found(
    levels: Collection[str], settings: SpanOptions, parser: str | None
) -> Iterator[str]:
    if "word" in levels or "random" in levels:
        yield "A word’s span was all of its tokens."
    if "phrase" in levels or "random-phrase" in levels:
        rule = f"the constituents at depth {settings.depth} of a parse"
        if settings.phrase_rule == "paper":
            rule = "the constituents at depth 2 of a parse, joined where neighbours had one label"
        source = "given with the items" if parser in (None, "given") else f"by {parser}"
        yield f"Phrases were {rule} ({source})."


def sentences(analyses: Sequence[Analysis]) -> Iterator[str]:
    """The analyses are of one sweep, at each level that is shown."""
    first = analyses[0]
    sweep, manifest = first.curve.sweep, first.curve.sweep.manifest
    settings, levels = manifest.settings, [each.curve.level for each in analyses]
    yield from _items(manifest)
    yield from _wording(manifest)
    yield f"An item was right if {_RIGHT[manifest.answers]}."
    right = sweep.items["correct"]
    yield f"Unpooled, the model got {right.sum():,} of {len(right):,} right ({right.mean():.1%})."

    yield (
        "We applied Constituent-Aware Pooling (Aljaafari et al., 2024) to "
        f"{listed([spans_in_words(level) for level in levels])}: at one layer in each run, each "
        f"span’s vectors in the {SITES[settings.site]} were pooled into one, and the remaining "
        "blocks were run as usual."
    )
    yield from how_spans_were_found(levels, settings, manifest.parser)
    yield f"We pooled at {layers_named(manifest.layers)}, counting blocks from 0."
    protocols = sweep.protocols_behind(first.curve.protocol)
    if len(protocols) > 1:
        yield f"Results are averaged over pooling by the {protocols_in_words(protocols)}."
    else:
        yield f"Spans were pooled by their {protocols_in_words(protocols)}."
    if others := [name for name in settings.protocols if name not in protocols]:
        yield f"The run also pooled by the {protocols_in_words(others)}."
    not_yet_said = settings.model_copy(update={"chat_template": False, "prefill": ""})
    if departures := not_yet_said.departures():
        yield f"These settings differ from the original method’s: {'; '.join(departures)}."
    if controls := [words for name, words in _CONTROLS.items() if name in first.controls]:
        yield f"The controls, on the same items, were {listed(controls)}."
    yield from _sample(analyses)
    yield from dict.fromkeys(text for each in analyses for text in each.tests)


def _items(manifest: SweepManifest) -> Iterator[str]:
    settings, counts = manifest.settings, manifest.counts
    if settings.task == BLIMP_TASK:
        source = "BLiMP (Warstadt et al., 2020)"
    elif settings.task:
        source = f"the {TASKS[settings.task].title.lower()} of WordNet 3.0 (Miller, 1995)"
    else:
        source = f"the table {settings.source}"
    held_out = " held-out" if manifest.method.split == "test" else ""
    yield f"There were {counts.candidates:,}{held_out} items, from {source}."
    if counts.left_out:
        why = "that the model could not score as asked"
        if settings.task and manifest.answers == "token":
            why = "whose target was not a single token"
        yield f"We left out {counts.left_out:,} {why}."
    if counts.scored < counts.candidates - counts.left_out:
        yield f"We scored a random sample of {counts.scored:,} (seed {settings.seed})."


def _wording(manifest: SweepManifest) -> Iterator[str]:
    settings = manifest.settings
    if manifest.template:
        yield f"Each was worded as “{manifest.template}”, with its text in place of the braces."
    if settings.chat_template:
        reply = f", and the reply was begun with “{settings.prefill}”" if settings.prefill else ""
        yield f"Each prompt was a user’s message in the model’s chat template{reply}."
    if settings.start_token == "on":
        yield "A start token came before each prompt."


def _sample(analyses: Sequence[Analysis]) -> Iterator[str]:
    sweep, comparison = analyses[0].curve.sweep, analyses[0].comparison
    if sweep.manifest.sets_apart:
        yield "Items with no span of several tokens were set apart."
    if comparison.after_start:
        yield (
            "As spans held position 0, we report the runs after a start token, on the items that "
            "were right both with and without it."
        )
    sizes = listed(list(dict.fromkeys(f"{len(a.comparison.right):,}" for a in analyses)), "or")
    yield f"Survival is the share of the tested right answers (n = {sizes}) that stayed right."
    if sweep.manifest.settings.all_items:
        yield "Changes in log-probability are over the wrong answers too."


def caveats_of_design(analysis: Analysis) -> Iterator[str]:
    manifest = analysis.curve.sweep.manifest
    if DELETED not in analysis.controls:
        yield (
            "The spans were never deleted as a control, so these numbers cannot show that the "
            "answers depend on the spans at all."
        )
    if RANDOM not in analysis.controls:
        yield "No random spans were pooled, so other spans might cost just as much."
    yield (
        "Pooling makes vectors that the model never met in training, so a broken answer does not "
        "show that the model had not composed the span."
    )
    if not manifest.settings.all_items:
        yield "Only items that the model got right were pooled, and they may be the easier ones."
    if manifest.answers == "pair":
        yield "A guess between target and foil is right half the time, so 50% survival is chance."
        yield "Log-probabilities are not divided by length, which favours the shorter answer."
    if manifest.site_note:
        yield manifest.site_note


def caveats_of_spans(analysis: Analysis) -> Iterator[str]:
    comparison = analysis.comparison
    tested = comparison.right
    answers = counted(len(tested), "right answer")
    if len(tested) < FEWEST_RIGHT:
        yield f"With only {answers} tested, no conclusion is firm."
    elif groups := analysis.groups:
        fewest = min(tested.index.isin(groups.items(value)).sum() for value in groups.values)
        if fewest < FEWEST_RIGHT:
            yield (
                f"One group has only {counted(fewest, 'right answer')}, and firm conclusions take "
                f"{FEWEST_RIGHT} or more."
            )
    if unpooled := (tested["removed"] == 0).sum():
        yield (
            f"Of the {answers}, {unpooled:,} had no span of several tokens. They count as "
            "surviving, which raises survival."
        )
    # A start token takes position 0, and T5 keeps no outsized vector there.
    is_t5 = analysis.curve.sweep.manifest.model_kind == "encoder-decoder"
    harmless = {"position_0_pooled"} if comparison.after_start or is_t5 else set()
    for fact, words in _SPAN_CAVEATS.items():
        if tested[fact].any() and fact not in harmless:
            yield f"In {tested[fact].sum():,} of the {answers}, {words}."
