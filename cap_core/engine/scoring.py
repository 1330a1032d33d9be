"""From the vectors that the output head reads to how answers fared."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from cap_core.engine.reads import Answer, Score
from cap_core.models.arithmetic import exact_inference
from cap_core.models.batching import TOKENS_A_HEAD_ROW
from cap_core.models.language_model import LanguageModel


class Guess(NamedTuple):
    """One token to be scored. Rows are those of the tapped vectors."""

    row: int
    token: int
    unedited_row: int
    """From which the divergence is measured. If none is wanted, the row itself."""


def guesses_for(
    tokens: Sequence[int], rows: Sequence[int], unedited_rows: Sequence[int] = ()
) -> list[Guess]:
    """There may be unedited rows for only the first tokens."""
    references = [*unedited_rows, *rows[len(unedited_rows) :]]
    return [Guess(*each) for each in zip(rows, tokens, references, strict=True)]


def score_tokens(
    model: LanguageModel, vectors: Tensor, guesses: Iterable[Guess]
) -> dict[Guess, Score]:
    """Each guess as an answer of one token. Only a few rows of logits exist at a time."""
    ordered = sorted(dict.fromkeys(guesses), key=lambda guess: guess.unedited_row)
    size = max(1, model.batches.tokens // TOKENS_A_HEAD_ROW)
    scores = {}
    for start in range(0, len(ordered), size):
        some = ordered[start : start + size]
        present = {guess.row for guess in some}
        missing = {guess.unedited_row for guess in some} - present
        some += [Guess(row, 0, row) for row in sorted(missing)]

        rows = list(dict.fromkeys(guess.row for guess in some))
        logits = model.logits(vectors[rows])
        if len(rows) < len(some):
            numbers = {row: number for number, row in enumerate(rows)}
            logits = logits[[numbers[guess.row] for guess in some]]
        places = {guess.row: place for place, guess in enumerate(some)}
        tokens = model.tensor([guess.token for guess in some])
        references = [
            place if guess.unedited_row == guess.row else places[guess.unedited_row]
            for place, guess in enumerate(some)
        ]
        columns = [column.tolist() for column in measure(logits, tokens, references)]
        for guess, top, log_probability, rank, kl in zip(some, *columns, strict=True):
            correct = top == guess.token
            scores[guess] = Score(correct, log_probability, rank, prediction=(top,), kl=kl)
    return scores


@exact_inference()
def measure(
    logits: Tensor, tokens: Tensor, references: Sequence[int]
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each row of ``[row, vocabulary]`` logits, four numbers.

    They are its likeliest token, the log-probability and the rank of its own token in ``tokens``,
    and KL(reference ‖ row), where ``references`` names another row or the row itself.
    """
    own = logits.gather(1, tokens[:, None])
    peak, top = logits.max(-1, keepdim=True)  # of tied tokens, the first
    # On a CPU, a comparison is many times faster into floats than into booleans.
    scratch = torch.empty_like(logits)
    rank = torch.gt(logits, own, out=scratch).sum(-1).long() + 1

    shifted = torch.sub(logits, peak, out=scratch)
    compared = [row for row, reference in enumerate(references) if reference != row]
    against = [references[row] for row in compared]
    distinct = sorted(set(against))
    which = [distinct.index(reference) for reference in against]
    expected = shifted[distinct].softmax(-1) @ shifted.T
    log_total = shifted.exp_().sum(-1).log()
    cross_entropy = log_total - expected
    kl = log_total.new_zeros(len(logits))
    kl[compared] = cross_entropy[which, compared] - cross_entropy[which, against]
    # Rounding can leave a divergence a hair below zero.
    return top[:, 0], (own - peak)[:, 0] - log_total, rank, kl.clamp(min=0)


def score_answer(answer: Answer, guesses: Sequence[Guess], scores: Mapping[Guess, Score]) -> Score:
    """``guesses`` are for the target's tokens, and then for the foil's."""
    target, foil = answer
    by_token = [scores[guess] for guess in guesses]
    if len(by_token) == 1:
        return by_token[0]
    own, kl = by_token[: len(target)], by_token[0].kl
    total, rank = sum(each.log_probability for each in own), max(each.rank for each in own)
    if foil:
        margin = total - sum(each.log_probability for each in by_token[len(target) :])
        preferred = target if margin > 0 else foil
        return Score(margin > 0, total, rank, margin, prediction=preferred, kl=kl)
    greedy = tuple(each.prediction[0] for each in own)
    n_right = next((n for n, each in enumerate(own) if not each.correct), len(own))
    return Score(greedy == target, total, rank, prediction=greedy[: n_right + 1], kl=kl)
