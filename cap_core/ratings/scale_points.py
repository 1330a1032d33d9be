"""Turn a file's answers into points on the scale, or ask what its labels and codes are worth."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence

from cap_core.base.errors import CapError
from cap_core.base.notices import note
from cap_core.ratings.dataset import Scale
from cap_core.tables import cells
from cap_core.tables.reading import Table
from cap_core.tables.roles import quoted

NO_SENSE = "no sense"
_NO_SENSE = (NO_SENSE, "does not make sense", "doesn't make sense")

Point = float | str | None
"""A rating, or ``NO_SENSE``, or None for an answer that was not given."""

MOST_POINTS = 11
"""A scale with more points than this is not answered by choosing among buttons."""
_MOST_LABELS = 30
_WHOLE = r"[-+−]?\d{1,6}"
_NUMBER_THEN_WORDS = re.compile(rf"({_WHOLE}) ?[-–—:=.)(\n][-–—:=.)(\s]*[^\W\d]\D*")
_WORDS_THEN_NUMBER = re.compile(rf"[^\W\d]\D*[(\n]({_WHOLE})\)?")
_LABEL = re.compile(rf"(.+?)=\s*([-+−]?[\d.]+|{NO_SENSE}|)\s*(?:,|\Z)", re.DOTALL)


class UnclearLabels(CapError):
    """Some answers are words. The app shows ``problem``, and asks what each label is worth."""

    def __init__(self, problem: str, labels: Sequence[str]) -> None:
        self.problem, self.labels = problem, labels
        flag = shlex.quote(",".join(f"{label}=?" for label in labels))
        super().__init__(
            f"{problem} Put a rating in place of each ?, or nothing to leave that answer out, "
            f"and add --labels {flag}"
        )


class UnclearCodes(CapError):
    """The numbers may be a tool's codes. ``options`` are the ranges that may span the scale."""

    def __init__(self, problem: str, options: Sequence[Scale], scale: Scale) -> None:
        self.problem, self.options = problem, options
        ways = (
            f"If {codes_in_words(codes, scale)}, add --codes={codes.low:g}..{codes.high:g}"
            for codes in options
        )
        super().__init__("\n".join([problem, *ways]))


def codes_in_words(codes: Scale, scale: Scale) -> str:
    if codes == scale:
        return "the numbers are the ratings themselves"
    return f"{codes.low:g} stands for {scale.low:g}, and {codes.high:g} for {scale.high:g}"


def parse_labels(text: str) -> dict[str, str]:
    """From ``label=rating,label=rating``. A label may hold commas."""
    found, at = {}, 0
    while at < len(text):
        if not (pair := _LABEL.match(text, at)):
            raise CapError(
                f"Cannot read the labels at {text[at:][:60]!r}. Write label=rating,label=rating."
            )
        found[pair[1].strip()], at = pair[2], pair.end()
    return found


def number_in(answer: str) -> float | None:
    """The answer's number, if it is one, or if it is a label such as "1 - idiomatic"."""
    labelled = _NUMBER_THEN_WORDS.fullmatch(answer) or _WORDS_THEN_NUMBER.fullmatch(answer)
    text = labelled[1] if labelled else answer
    return cells.number(text, "rating") if len(text) <= 40 and cells.is_number(text) else None


def is_no_sense(answer: str) -> bool:
    return answer.lower() in _NO_SENSE


def points_of(
    table: Table,
    answers: Mapping[str, int],
    scale: Scale,
    labels: Mapping[str, str],
    codes: Scale | None,
    first_code: int | None,
) -> dict[str, Point]:
    """What each of the ``answers`` is worth. They come with the first row that has them.

    ``labels`` and ``codes`` are what the user said. ``first_code`` is the number that the survey
    tool gives to a question's first choice, if the answers may be such numbers.
    """
    said = {cells.folded(label): worth for label, worth in labels.items()}
    points: dict[str, Point] = {}
    numbers, words = {}, []
    for answer in answers:
        if (worth := said.get(cells.folded(answer))) is not None:
            points[answer] = _worth(answer, worth)
        elif is_no_sense(answer):
            points[answer] = NO_SENSE
        elif (number := number_in(answer)) is not None:
            numbers[answer] = number
        else:
            words.append(answer)
    # Python writes None for a missing value, but it is also the label of many a scale's low end.
    unknown = [word for word in words if not cells.is_missing(word)]
    if unknown or said or first_code is not None:
        unknown += [word for word in words if word.lower() == "none"]
    if unknown:
        raise _asking_of_labels(table, unknown, answers[unknown[0]])
    points |= dict.fromkeys(words)

    # Where Qualtrics exports the choices' texts, a number is such a text and no code.
    rated = [*numbers, *(answer for answer, point in points.items() if isinstance(point, float))]
    are_texts = first_code == 1 and not all(map(cells.is_number, rated))
    if codes is None and numbers and first_code is not None and not are_texts:
        codes = _plain_codes(table, numbers.values(), scale, first_code)
    codes = codes or scale
    if codes != scale:
        note(f"{table.name}: in its answers, {codes_in_words(codes, scale)}.")
    step = (scale.high - scale.low) / (codes.high - codes.low)
    for answer, number in numbers.items():
        spread = round(scale.low + (number - codes.low) * step, 9)
        points[answer] = number if codes == scale else float(spread)
    _check_on_scale(table, points, answers, scale)
    return points


def _worth(label: str, worth: str) -> Point:
    try:
        return NO_SENSE if is_no_sense(worth) else cells.number(worth, "rating")
    except CapError:
        raise CapError(f"The label {label[:60]!r} needs a number, and not {worth!r}.") from None


def _asking_of_labels(table: Table, labels: Sequence[str], row: int) -> CapError:
    problem = f"{table.name}, row {row}: the rating {labels[0][:40]!r} is not a number"
    if len(labels) > _MOST_LABELS or max(map(len, labels)) > cells.MAX_TEXT:
        return CapError(f"{problem}, nor a scale's label. Correct it, or choose other ratings.")
    others = f", and neither is {quoted(labels[1:])}" if len(labels) > 1 else ""
    return UnclearLabels(f"{problem}{others}. Nothing was imported.", labels)


def _plain_codes(table: Table, numbers: Collection[float], scale: Scale, first: int) -> Scale:
    """The codes that stand for the scale's ends, if the numbers leave no doubt about them.

    jsPsych always counts from 0, but does not record how many choices there were. Qualtrics counts
    from 1, unless the survey recodes its choices or has a slider.
    """
    lowest, highest = min(numbers), max(numbers)
    counted = Scale(first, first + scale.high - scale.low)
    has_buttons = counted.high - counted.low < MOST_POINTS
    if first == 0:
        if highest == counted.high:
            return counted
        if highest > counted.high:
            raise CapError(
                f"{table.name}: its trials have at least {highest + 1:g} choices, which the scale "
                f"{scale} has not. State the scale."
            )
        cause = "jsPsych numbers a trial's choices from 0, and does not say how many there were."
    else:
        are_counts = all(n.is_integer() and 1 <= n <= 2 * MOST_POINTS for n in numbers)
        if not are_counts or (scale.low == 1 and has_buttons) or highest > counted.high:
            return scale
        cause = "Qualtrics numbers a question's choices from 1, unless they were recoded."
    options = [counted] if has_buttons else []
    if highest > first:
        options.append(Scale(first, highest))
    if scale.low <= lowest and highest <= scale.high:
        options.append(scale)
    raise UnclearCodes(
        f"{table.name}: {cause} The answers run from {lowest:g} to {highest:g}, and the scale is "
        f"{scale}. Nothing was imported.",
        list(dict.fromkeys(options)) or [counted],
        scale,
    )


def _check_on_scale(
    table: Table, points: Mapping[str, Point], rows: Mapping[str, int], scale: Scale
) -> None:
    numbers = {answer: point for answer, point in points.items() if isinstance(point, float)}
    off = [answer for answer, point in numbers.items() if not scale.low <= point <= scale.high]
    if off:
        answer = min(off, key=rows.__getitem__)
        read = "" if number_in(answer) == numbers[answer] else f", read as {numbers[answer]:g},"
        raise table.error(
            rows[answer],
            f"the rating {answer[:40]}{read} is outside the scale {scale}. Correct it, or state "
            "the scale. Nothing was imported.",
        )
