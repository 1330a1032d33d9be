"""From the vectors that the output head reads to how answers fared."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from cap_core.engine.reads import Answer, Score
from cap_core.models.arithmetic import exact_inference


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
    logits_at: Callable[[list[int]], Tensor], guesses: Iterable[Guess], rows_at_once: int
) -> dict[Guess, Score]:
    """Each guess as an answer of one token. Only a few rows of logits exist at a time."""
    ordered = sorted(dict.fromkeys(guesses), key=lambda guess: guess.unedited_row)
    scores: dict[Guess, Score] = {}
    for start in range(0, len(ordered), rows_at_once):
        scores |= _score_together(logits_at, ordered[start : start + rows_at_once])
    return scores


def _score_together(
    logits_at: Callable[[list[int]], Tensor], guesses: list[Guess]
) -> dict[Guess, Score]:
    missing = {guess.unedited_row for guess in guesses} - {guess.row for guess in guesses}
    guesses = guesses + [Guess(row, 0, row) for row in sorted(missing)]
    numbers = {row: n for n, row in enumerate(dict.fromkeys(guess.row for guess in guesses))}
    logits = logits_at(list(numbers))
    if len(numbers) < len(guesses):  # a row may score several tokens, such as a target and a foil
        logits = logits[[numbers[guess.row] for guess in guesses]]

    places = {guess.row: place for place, guess in enumerate(guesses)}
    references = [
        place if guess.unedited_row == guess.row else places[guess.unedited_row]
        for place, guess in enumerate(guesses)
    ]
    tokens = torch.tensor([guess.token for guess in guesses], device=logits.device)
    columns = [column.tolist() for column in measure(logits, tokens, references)]
    return {
        guess: Score(top == guess.token, log_probability, rank, prediction=(top,), kl=kl)
        for guess, top, log_probability, rank, kl in zip(guesses, *columns, strict=True)
    }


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
    distinct = {reference: n for n, reference in enumerate(dict.fromkeys(against))}
    which = [distinct[reference] for reference in against]
    expected = shifted[list(distinct)].softmax(-1) @ shifted.T
    log_total = shifted.exp_().sum(-1).log()
    cross_entropy = log_total - expected
    kl = log_total.new_zeros(len(logits))
    kl[compared] = cross_entropy[which, compared] - cross_entropy[which, against]
    # Rounding can leave a divergence a hair below zero.
    return top[:, 0], (own - peak)[:, 0] - log_total, rank, kl.clamp(min=0)


def score_answer(answer: Answer, by_token: Sequence[Score]) -> Score:
    """From the scores of the target's tokens, and then of the foil's."""
    target, foil = answer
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
