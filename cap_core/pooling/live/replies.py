"""Answer many questions in one batch, in whole words."""

from collections.abc import Iterable, Sequence

from cap_core.engine.edits import Pool
from cap_core.engine.reads import Answer, Ids, Logits, Score
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.engine.variants import PLAIN, Variant
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.live.questions import LiveQuestion, Reply, Word
from cap_core.pooling.live.words import WordEnding, is_letter

N_WORDS = 4
_LEAST = 1e-5
"""A runner-up that falls below this probability is given up."""


def reply_all(
    model: LanguageModel, questions: Sequence[LiveQuestion], variant: Variant = PLAIN
) -> list[Reply]:
    engine = Engine(model, remember=True)
    pairs = [_runs_of(question, variant) for question in questions]
    runs = sorted(dict.fromkeys(run for pair in pairs for run in pair), key=lambda run: run.ids)
    words = dict(zip(runs, _likeliest_words(engine, runs), strict=True))

    answers = [
        Answer(question.target or words[unpooled][0].ids, question.foil)
        for question, (unpooled, _) in zip(questions, pairs, strict=True)
    ]
    asked = [(run, answer) for pair, answer in zip(pairs, answers, strict=True) for run in pair]
    ordered = sorted(dict.fromkeys(asked), key=lambda each: each[0].ids)
    found = engine.run(run._replace(reads=(answer,)) for run, answer in ordered)
    scores: dict[tuple[Run, Answer], Score] = {
        each: score for each, (score,) in zip(ordered, found, strict=True)
    }

    # A right answer that is not the model's own word may be only the beginning of a word.
    doubtful = [
        (run, answer)
        for (run, answer), score in scores.items()
        if score.correct and not answer.foil and words[run][0].ids != answer.target
    ]
    texts = longer_texts(engine, [(run, answer.target) for run, answer in doubtful])
    for each, text in zip(doubtful, texts, strict=True):
        scores[each] = scores[each]._replace(longer=text)

    return [
        Reply(
            target=answer.target,
            answer=model.tokenizer.decode(*answer.target),
            foil=model.tokenizer.decode(*answer.foil),
            unpooled=scores[unpooled, answer],
            pooled=scores[pooled, answer],
            unpooled_words=words[unpooled],
            pooled_words=words[pooled],
        )
        for (unpooled, pooled), answer in zip(pairs, answers, strict=True)
    ]


def longer_texts(engine: Engine, answers: Sequence[tuple[Run, Ids]]) -> list[str]:
    """Each answer written to the end of its last word, or nothing if that word ends with it."""
    tokenizer = engine.model.tokenizer
    endings = [(run, WordEnding(tokenizer, len(run.ids), target)) for run, target in answers]
    found = engine.run(run._replace(reads=(ending,)) for run, ending in endings)
    texts = []
    for (_, ending), (written,) in zip(endings, found, strict=True):
        word = ending.word(written)
        if word is None or word.ids == ending.begun:
            texts.append("")
        else:
            texts.append(word.text if word.whole else f"{word.text}…")
    return texts


def _runs_of(question: LiveQuestion, variant: Variant) -> tuple[Run, Run]:
    """Unpooled and pooled, with no reads yet."""
    unpooled = Run(question.ids, mask=question.mask)
    if len(question.spans) == len(question.ids):
        return unpooled, unpooled
    pool = Pool(question.layer, question.spans, question.protocol, variant)
    return unpooled, unpooled._replace(edits=(pool,))


def _likeliest_words(engine: Engine, runs: Sequence[Run]) -> list[tuple[Word, ...]]:
    """For each run, the words that its likeliest first tokens become."""
    tokenizer = engine.model.tokenizer
    first = engine.run(run._replace(reads=(Logits(),)) for run in runs)
    endings = []
    for run, (logits,) in zip(runs, first, strict=True):
        best = logits[0].softmax(-1).topk(N_WORDS)
        ranked = enumerate(zip(best.indices.tolist(), best.values.tolist(), strict=True))
        endings.append(
            tuple(
                WordEnding(tokenizer, len(run.ids), (token,), chance, _LEAST if rank else 0.0)
                for rank, (token, chance) in ranked
            )
        )
    found = engine.run(run._replace(reads=own) for run, own in zip(runs, endings, strict=True))
    return [
        _listed(ending.word(written) for ending, written in zip(own, texts, strict=True))
        for own, texts in zip(endings, found, strict=True)
    ]


def _listed(words: Iterable[Word | None]) -> tuple[Word, ...]:
    """The model's own word, and then each of the others once, unless it is a stray letter."""
    own, *others = [word for word in words if word]
    listed = {own.text: own}
    for word in sorted(others, key=lambda word: -word.probability):
        if not is_letter(word.text):
            listed.setdefault(word.text, word)
    return tuple(listed.values())
