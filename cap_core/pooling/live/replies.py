"""Answer many questions in one batch, in whole words.

A model often begins a word with a fragment, such as "f". Each of its likeliest first tokens is
therefore continued greedily, in the same run, until the next token would not belong to the word.
The one exception is a lone letter, which goes on if it is likelier to go on than to end.
"""

from collections.abc import Sequence
from string import ascii_letters
from typing import NamedTuple

from torch import Tensor

from cap_core.engine.batches import Reads
from cap_core.engine.readers import Place, Reader, reader_for
from cap_core.engine.runs import Answer, Grouping, PooledRun, Prompt
from cap_core.engine.scoring import Score, score
from cap_core.engine.variants import PLAIN, Variant
from cap_core.models.arithmetic import exact_inference
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Ids
from cap_core.models.tokenizer import Tokenizer
from cap_core.pooling.live.questions import Fate, Question, Reply, Word
from cap_core.text.words import continues_word, is_word, may_go_on

N_WORDS = 4
MOST_TOKENS = 8
"""In one word."""
_LEAST = 1e-5
"""A runner-up that falls below this probability is given up."""
_WEIGHED = 500
"""How many of the likeliest next tokens decide whether a lone letter is a word."""


class _Draft(NamedTuple):
    source: int
    place: int
    """Its first token's rank, from 0."""
    ids: Ids
    probability: float
    before: Ids = ()
    """The tokens between the prompt and the word."""


@exact_inference()
def reply_all(
    model: LanguageModel, questions: Sequence[Question], variant: Variant = PLAIN
) -> list[Reply]:
    prompts = list(dict.fromkeys(_prompt(question) for question in questions))
    owners = [prompts.index(_prompt(question)) for question in questions]
    asked = [
        PooledRun(q.layer, q.protocol, owner, q.spans) if len(q.spans) < len(q.ids) else None
        for q, owner in zip(questions, owners, strict=True)
    ]
    runs = sorted({run for run in asked if run})
    sources = [
        (owner, len(prompts) + runs.index(run) if run else owner)
        for owner, run in zip(owners, asked, strict=True)
    ]
    read = reader_for(model, prompts, runs, variant)
    lengths = [len(prompt.ids) for prompt in (*prompts, *(prompts[run.prompt] for run in runs))]
    words = _words(model, read, lengths)

    answers = [
        Answer(question.target or words[owner][0].ids, question.foil)
        for question, owner in zip(questions, owners, strict=True)
    ]
    places = [
        (source, tail)
        for answer, both in zip(answers, sources, strict=True)
        for tail in ((), *(own[: n + 1] for own in answer.tails for n in range(len(own))))
        for source in both
    ]
    groupings = [Grouping((), answer=answer) for answer in answers]
    scores = [own for _, own in score(model, Reads(groupings, read(places).unflatten(0, (-1, 2))))]
    begun = {
        (source, target): None
        for (target, foil), both, own in zip(answers, sources, scores, strict=True)
        for source, found in zip(both, own, strict=True)
        if found.correct and not foil and words[source][0].ids != target
    }
    longer = _longer_texts(model, read, lengths, list(begun))
    decode = model.tokenizer.decode
    return [
        Reply(
            target=target,
            answer=decode(*target),
            foil=decode(*foil),
            unpooled=fate_of(before, "" if foil else longer.get((unpooled, target), "")),
            pooled=fate_of(after, "" if foil else longer.get((pooled, target), "")),
            unpooled_words=words[unpooled],
            pooled_words=words[pooled],
        )
        for (target, foil), (unpooled, pooled), (before, after) in zip(
            answers, sources, scores, strict=True
        )
    ]


def fate_of(found: Score, longer: str = "") -> Fate:
    return Fate(found.correct, found.log_probability, found.rank, found.margin, longer)


def goes_on(model: LanguageModel, target: Ids, states: Tensor) -> list[bool]:
    """For each state that was read after the target, whether its last word may not be over."""
    draft = _last_word(model.tokenizer, 0, target)
    return [bool(_longer(model.tokenizer, draft, own)) for own in model.logits(states).softmax(-1)]


def _prompt(question: Question) -> Prompt:
    return Prompt(question.ids, (), question.mask)


def _words(model: LanguageModel, read: Reader, lengths: Sequence[int]) -> list[tuple[Word, ...]]:
    """For each source. ``lengths`` are those of their prompts."""
    first = model.logits(read([(source, ()) for source in range(len(lengths))])).softmax(-1)
    best = first.topk(N_WORDS)
    drafts = [
        _Draft(source, place, (token,), chance)
        for source, own in enumerate(zip(best.indices.tolist(), best.values.tolist(), strict=True))
        for place, (token, chance) in enumerate(zip(*own, strict=True))
    ]
    return [_listed(*words.values()) for words in _finished(model, read, lengths, drafts)]


def _longer_texts(
    model: LanguageModel, read: Reader, lengths: Sequence[int], answers: Sequence[Place]
) -> dict[Place, str]:
    """Those of the answers whose last word goes on, each written to that word's end."""
    # Places of 0 or less tell a source's drafts apart, and make none of them a runner-up.
    drafts = [
        _last_word(model.tokenizer, *each)._replace(place=-n) for n, each in enumerate(answers)
    ]
    found = _finished(model, read, lengths, drafts)
    return {
        answer: model.tokenizer.decode(*draft.before, *word.ids) + "…" * (not word.whole)
        for answer, draft in zip(answers, drafts, strict=True)
        if (word := found[draft.source].get(draft.place)) and word.ids != draft.ids
    }


def _last_word(tokenizer: Tokenizer, source: int, ids: Ids) -> _Draft:
    start = next((n for n in range(len(ids)) if may_go_on(tokenizer.decode(*ids[n:]))), 0)
    return _Draft(source, 0, ids[start:], 1.0, ids[:start])


def _finished(
    model: LanguageModel, read: Reader, lengths: Sequence[int], drafts: Sequence[_Draft]
) -> list[dict[int, Word]]:
    """The word that each draft becomes, by its source and then its place."""
    tokenizer = model.tokenizer
    found: list[dict[int, Word]] = [{} for _ in lengths]
    while drafts:
        growing = []
        for draft in drafts:
            source, place, ids, probability, before = draft
            text = tokenizer.decode(*ids)
            is_open = may_go_on(text) and model.kind != "masked"
            length = lengths[source] + len(before) + len(ids)
            room = len(ids) < MOST_TOKENS and length <= tokenizer.max_tokens
            if place > 0 and probability < _LEAST:
                found[source].pop(place, None)
                continue
            if len(ids) == 1 or is_word(text) or not room:  # a hyphen counts once more follows it
                found[source][place] = Word(ids, text, probability, room or not is_open)
            if is_open and room:
                growing.append(draft)
        places = [(draft.source, draft.before + draft.ids) for draft in growing]
        chances = model.logits(read(places)).softmax(-1) if places else ()
        longer = (_longer(tokenizer, *both) for both in zip(growing, chances, strict=True))
        drafts = [draft for draft in longer if draft]
    return found


def _longer(tokenizer: Tokenizer, draft: _Draft, chances: Tensor) -> _Draft | None:
    """The draft with its next token, or None if the word has ended."""
    text, token = tokenizer.decode(*draft.ids), int(chances.argmax())
    if _is_letter(text.strip()) and not _is_letter(tokenizer.token_text(token)[0]):
        # Its ways to go on are so many that a full stop may beat each, though not all together.
        best = chances.topk(min(_WEIGHED, len(chances)))
        tokens = best.indices.tolist()
        onward = [n for n, each in enumerate(tokens) if _is_letter(tokenizer.token_text(each)[0])]
        if best.values[onward].sum() > best.values.sum() / 2:
            token = tokens[onward[0]]
    ids = (*draft.ids, token)
    if token in tokenizer.end_ids or not continues_word(text, tokenizer.decode(*ids)):
        return None
    return draft._replace(ids=ids, probability=draft.probability * float(chances[token]))


def _listed(own: Word, *others: Word) -> tuple[Word, ...]:
    """The model's own word, and then each of the others once, unless it is a stray letter."""
    listed = {own.text: own}
    for word in sorted(others, key=lambda word: -word.probability):
        if not _is_letter(word.text):
            listed.setdefault(word.text, word)
    return tuple(listed.values())


def _is_letter(text: str) -> bool:
    return len(text) == 1 and text in ascii_letters
