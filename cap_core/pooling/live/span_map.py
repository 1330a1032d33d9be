"""Follow one answer through many pooled runs, in steps that other work can come between."""

from collections.abc import Generator, Iterable, Sequence

from cap_core.engine.edits import Pool
from cap_core.engine.reads import Answer, Logits, Score
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run, n_new_vectors
from cap_core.engine.variants import PLAIN, PROTOCOLS, Variant
from cap_core.models.batching import consecutive_batches
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.live.questions import LiveQuestion, Prepared, Survey, SurveyScores
from cap_core.pooling.live.replies import longer_texts, reply_all
from cap_core.pooling.live.words import WordEnding
from cap_core.pooling.spans import words_and_phrases
from cap_core.text.tokens import Span, Tokens
from cap_core.text.tree import Parse

_STEP_VECTORS = 192
"""A step costs about as much as a prompt of this length, or as three of the survey's own."""
_BATCH = 60
"""Questions that are prepared together."""


def survey_steps(
    model: LanguageModel, survey: Survey, variant: Variant = PLAIN
) -> Generator[float, None, SurveyScores]:
    """Yields the share that is done. Every row must pool something."""
    answer, n_layers = Answer(survey.target, survey.foil), model.n_layers
    ending = WordEnding(model.tokenizer, len(survey.ids), survey.target)
    may_go_on = not survey.foil and not ending.is_finished(survey.target, model.tokenizer)
    reads = (answer, Logits(after=survey.target)) if may_go_on else (answer,)
    runs = [
        Run(survey.ids, (Pool(layer, spans, protocol, variant),), reads, survey.mask)
        for layer in range(n_layers)
        for spans, protocol in survey.rows
    ]
    is_packed, n_reads = bool(model.packed), len(survey.target + survey.foil) + 1
    costs = []
    for run in runs:
        n_vectors = n_new_vectors(run) if is_packed else len(run.ids)
        costs.append(n_vectors * (n_layers - run.edits[0].layer) // n_layers + n_reads)

    engine = Engine(model, keep=[survey.ids + survey.target if may_go_on else survey.ids])
    scores: list[Score] = []
    for step in consecutive_batches(costs, max(_STEP_VECTORS, 3 * len(survey.ids))):
        if step.start:
            yield sum(costs[: step.start]) / sum(costs)
        scores += _scores(engine, runs[step.start : step.stop], ending)
    return tuple(tuple(scores[row :: len(survey.rows)]) for row in range(len(survey.rows)))


def run_survey(model: LanguageModel, survey: Survey, variant: Variant = PLAIN) -> SurveyScores:
    steps = survey_steps(model, survey, variant)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            scores: SurveyScores = end.value
            return scores


def prepare(
    model: LanguageModel, tokens: Tokens, parse: Parse, groupings: Iterable[tuple[Span, ...]]
) -> Prepared:
    """What the live page asks about these spans at any layer, by any protocol."""
    questions = [
        LiveQuestion(tokens.ids, tokens.mask, spans, layer, protocol)
        for spans in dict.fromkeys(groupings)
        for protocol in PROTOCOLS
        for layer in range(model.n_layers)
    ]
    batches = (questions[n : n + _BATCH] for n in range(0, len(questions), _BATCH))
    answered = (reply for batch in batches for reply in reply_all(model, batch))
    replies = tuple(zip(questions, answered, strict=True))
    mapped = words_and_phrases(tokens, parse)
    surveys = [Survey.of_spans(q, reply, mapped) for q, reply in replies if mapped]
    surveys += [Survey.of_protocols(q, reply) for q, reply in replies if len(q.spans) < len(tokens)]
    return Prepared(replies, tuple((s, run_survey(model, s)) for s in dict.fromkeys(surveys)))


def _scores(engine: Engine, runs: Sequence[Run], ending: WordEnding) -> list[Score]:
    """A run may also read the logits after its answer, which show whether the word ends there."""
    target, tokenizer = ending.begun, engine.model.tokenizer
    scores, unended = [], []
    for number, (score, *after) in enumerate(engine.run(runs)):
        scores.append(score)
        if score.correct and after and ending.choose(target, after[0][0], tokenizer) is not None:
            unended.append(number)
    texts = longer_texts(engine, [(runs[number], target) for number in unended])
    for number, text in zip(unended, texts, strict=True):
        scores[number] = scores[number]._replace(longer=text)
    return scores
