"""Follow one answer through many pooled runs, in steps that other work can come between."""

from collections.abc import Generator, Iterable
from functools import partial
from itertools import compress

from cap_core.engine.batches import Reads
from cap_core.engine.engines import final_states
from cap_core.engine.runs import Answer, Grouping, PooledRun, Prompt, new_positions
from cap_core.engine.scoring import score
from cap_core.engine.variants import PLAIN, PROTOCOLS, Variant
from cap_core.models.arithmetic import exact_inference
from cap_core.models.batching import consecutive_batches
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.live.questions import Fate, Fates, Prepared, Question, Survey
from cap_core.pooling.live.replies import fate_of, goes_on, reply_all
from cap_core.pooling.spans import words_and_phrases
from cap_core.text.tokens import Span, Tokens
from cap_core.text.tree import Parse

_STEP_VECTORS = 192
"""A step costs about as much as a prompt of this length, or as three of the survey's own."""
_BATCH = 60
"""Questions that are prepared together."""


def survey_steps(
    model: LanguageModel, survey: Survey, variant: Variant = PLAIN
) -> Generator[float, None, Fates]:
    """Yields the share that is done. Every row must pool something."""
    grouping = Grouping(survey.ids, (), Answer(survey.target, survey.foil), survey.mask)
    n_layers, n_reads = model.info.n_layers, _prompt(model, grouping).n_reads
    runs = [
        PooledRun(layer, protocol, 0, spans)
        for layer in range(n_layers)
        for spans, protocol in survey.rows
    ]
    shared = None if model.packed else 0
    vectors = (len(new_positions(run.spans, variant, shared)) + n_reads for run in runs)
    costs = [
        n * (n_layers - run.layer) // n_layers + n_reads
        for n, run in zip(vectors, runs, strict=True)
    ]
    fates: list[Fate] = []
    for step in consecutive_batches(costs, max(_STEP_VECTORS, 3 * len(survey.ids))):
        if step.start:
            yield sum(costs[: step.start]) / sum(costs)
        some = runs[step.start : step.stop]
        fates += model.batches.retrying(partial(_fates, model, grouping, some, variant))
    return tuple(tuple(fates[row :: len(survey.rows)]) for row in range(len(survey.rows)))


def run_survey(model: LanguageModel, survey: Survey, variant: Variant = PLAIN) -> Fates:
    steps = survey_steps(model, survey, variant)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            fates: Fates = end.value
            return fates


def prepare(
    model: LanguageModel, tokens: Tokens, parse: Parse, groupings: Iterable[tuple[Span, ...]]
) -> Prepared:
    """What the live page asks about these spans at any layer, by any protocol."""
    questions = [
        Question(tokens.ids, tokens.mask, spans, layer, protocol)
        for spans in dict.fromkeys(groupings)
        for protocol in PROTOCOLS
        for layer in range(model.info.n_layers)
    ]
    batches = (questions[n : n + _BATCH] for n in range(0, len(questions), _BATCH))
    answered = (reply for batch in batches for reply in reply_all(model, batch))
    replies = tuple(zip(questions, answered, strict=True))
    mapped = words_and_phrases(tokens, parse)
    surveys = [Survey.of_spans(q, reply, mapped) for q, reply in replies if mapped]
    surveys += [Survey.of_protocols(q, reply) for q, reply in replies if len(q.spans) < len(tokens)]
    return Prepared(replies, tuple((s, run_survey(model, s)) for s in dict.fromkeys(surveys)))


def _prompt(model: LanguageModel, grouping: Grouping) -> Prompt:
    """A lone answer is also read after its last token, to see whether the word ends there."""
    ids, _, (target, foil), mask = grouping
    if foil or model.kind == "masked" or len(ids) + len(target) > model.tokenizer.max_tokens:
        return grouping.prompt
    return Prompt(ids, (target,), mask)


@exact_inference()
def _fates(
    model: LanguageModel, grouping: Grouping, runs: list[PooledRun], variant: Variant
) -> list[Fate]:
    ids, _, (target, _), mask = grouping
    states = final_states(model, [_prompt(model, grouping)], runs, variant)
    by_read = states.unflatten(0, (1 + len(runs), -1)).transpose(0, 1)
    n_scored = grouping.prompt.n_reads
    [(_, (_, *pooled))] = score(model, Reads([grouping], by_read[:n_scored]))
    kept = [n for n, each in enumerate(pooled) if each.correct and len(by_read) > n_scored]
    unended = list(compress(kept, goes_on(model, target, by_read[-1, 1:][kept]))) if kept else []
    asked = [
        Question(ids, mask, run.spans, run.layer, str(run.protocol), target)
        for run in (runs[n] for n in unended)
    ]
    replies = reply_all(model, asked, variant) if asked else []
    longer = {n: reply.pooled.longer for n, reply in zip(unended, replies, strict=True)}
    return [fate_of(each, longer.get(n, "")) for n, each in enumerate(pooled)]
