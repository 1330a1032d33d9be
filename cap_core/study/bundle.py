"""One zip file with what a paper needs of a study, and a codebook that explains its columns."""

import io
import zipfile
from collections.abc import Iterator
from itertools import chain

import pandas as pd

from cap_core.study.design_file import write_design
from cap_core.study.questions import WORD, Slot
from cap_core.study.records import Records
from cap_core.study.studies import IMPORTED
from cap_core.study.summary import item_means, reliability
from cap_core.tables.exports import to_csv

_MEANINGS = {
    "rater": "A number in place of the rater's ID. It does not follow the order of taking part.",
    "phrase": "The phrase.",
    "sentence": "The sentence that it was shown in.",
    "rating": "The answer on the design's first scale about the whole phrase.",
    "no_sense": "Whether the rater ended the item with the first question's further answer.",
    "left_rating": "The rating of the left part, if that was asked.",
    "right_rating": "The rating of the right part, if that was asked.",
    "left": "The phrase's left part.",
    "right": "The phrase's right part.",
    "idiom": "The idiom that the phrase is matched with.",
    "frequency": "The phrase's frequency, as the study's table gave it.",
    "occurrence": "Which of the phrase's items this is, from 1.",
    "position": "The item's place in the rater's list, counting attention checks.",
    "seconds": "How long the item was on screen.",
    "answered_at": "Left empty, as a time could identify the rater.",
    "excluded": "Whether the rater is excluded. If so, the other files do not count them.",
    "study": "The study's name.",
    "study_design": "In the first row only: the questions as JSON, so that the file imports whole.",
    "n_no_sense": "How many raters ended the item with the first question's further answer.",
    "question": "The question's id in the design.",
    "about": "Whether it is asked of the phrase, each word or each part.",
    "level": "The level of measurement that alpha assumes.",
    "n_units": "How many items, words or parts were answered.",
    "n_answers": "How many answers were given.",
    "alpha": "Krippendorff's alpha. Its interval is a bootstrap over the units.",
    "split_half": "The correlation of the means of two random halves of each unit's answers, "
    "stepped up by Spearman and Brown's formula. It is the median of 200 halvings.",
    "split_half_low": "2.5% of the halvings gave less.",
    "split_half_high": "2.5% of the halvings gave more.",
}


def bundle(records: Records, with_text: bool = False) -> bytes:
    """The study as one zip file. What raters typed is left out unless ``with_text`` is set."""
    slots = records.columns.values()
    ratings = records.export(anonymous=True, with_text=with_text)
    # Each file has its own meanings, as a question may be named like a column of another file.
    explained = {
        "ratings.csv": (ratings, {slot.column: _asked(slot) for slot in slots}),
        "means.csv": (item_means(records), dict(chain.from_iterable(map(_summaries, slots)))),
        "reliability.csv": (reliability(records), dict(_interval_of("alpha"))),
    }
    tables, codebook = {}, []
    for file, (table, meanings) in explained.items():
        tables[file] = table
        codebook += [(file, column, meanings.get(column) or _MEANINGS[column]) for column in table]
    tables["codebook.csv"] = pd.DataFrame(codebook, columns=["file", "column", "meaning"])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        if records.study.status != IMPORTED:
            archive.writestr("design.toml", write_design(records.study.design))
        for file, table in tables.items():
            archive.writestr(file, to_csv(table).encode("utf-8-sig"))
    return packed.getvalue()


def _asked(slot: Slot) -> str:
    """The question's wording, and the answers that it takes."""
    question = slot.question
    subject = f"[word {slot.part}]" if slot.part.isdigit() else f"[{slot.part} part]"
    labels = "".join(f" {point} is “{label}”." for point, label in question.labels.items())
    answers = {
        "scale": f"From {question.low:g} to {question.high:g}.{labels}",
        "choice": f"One of: {'; '.join(question.options)}.",
        "text": "As the rater typed it.",
    }
    return f"“{question.text.replace(WORD, subject)}” {answers[question.kind]}"


def _summaries(slot: Slot) -> Iterator[tuple[str, str]]:
    """Each column that ``item_means`` may have for this question, with its meaning."""
    name = slot.column
    yield f"{name}_n", f"How many raters answered {name}."
    yield f"{name}_mean", f"The mean of {name}. Its interval is Student's, cut at the scale's ends."
    yield from _interval_of(f"{name}_mean")
    yield f"{name}_sd", f"The standard deviation of {name}."
    for number, option in enumerate(slot.question.options, 1):
        yield f"{name}_share_{number}", f"The share who chose “{option}”, with Wilson's interval."
        yield from _interval_of(f"{name}_share_{number}")


def _interval_of(column: str) -> Iterator[tuple[str, str]]:
    yield f"{column}_ci_low", f"The lower end of the 95% interval of {column}."
    yield f"{column}_ci_high", f"The upper end of the 95% interval of {column}."
