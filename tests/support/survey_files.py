"""Exports laid out as Qualtrics' and jsPsych's documentation describes. The ratings are made up."""

import csv
import io
import json
import re

import pytest

from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.ratings.dataset import Scale
from cap_core.ratings.files import Choices, read_ratings
from cap_core.tables.reading import TableFile

_FIELDS = [
    ("StartDate", "Date de début", "startDate", *["2026-01-01 10:00:00"] * 3),
    ("Status", "Type de réponse", "status", "1", "0", "0"),
    ("Progress", "Progression", "progress", "100", "100", "50"),
    ("ResponseId", "ID de réponse", "_recordId", "R_0", "a", "b"),
]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def qualtrics_rows(questions):
    """Each question is its import ID, its text, and the answers of the raters a and b.

    A preview comes before their rows.
    """
    columns = [(id.replace("QID", "Q"), text, id, "3", *given) for id, text, *given in questions]
    rows = [list(map(str, row)) for row in zip(*_FIELDS, *columns, strict=True)]
    rows[2] = [json.dumps({"ImportId": name}, separators=(",", ":")) for name in rows[2]]
    return rows


def qualtrics(*questions):
    return as_csv(qualtrics_rows(questions))


def jspsych(*trials, as_json=False):
    """Each trial is its plugin, its stimulus, its response, and perhaps a dict of further data."""
    rows = [
        {"trial_type": plugin, "trial_index": n, "response": response, "rt": 1500}
        | ({"stimulus": stimulus} if stimulus else {})
        | dict(*more)
        for n, (plugin, stimulus, response, *more) in enumerate(trials)
    ]
    if as_json:
        return json.dumps(rows)
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = ([row.get(name, "") for name in names] for row in rows)
    lines = ([c if isinstance(c, str) else json.dumps(c) for c in line] for line in cells)
    return as_csv([names, *lines], quoting=csv.QUOTE_ALL)


def read(data, scale="1-5", columns=None, **choices):
    data = data if isinstance(data, bytes) else data.replace(" / ", "\n").encode()
    with listening():
        file = TableFile("a.csv", data, columns=columns)
        return read_ratings(file, Scale.parse(scale), Choices(**choices))


def ratings(*arguments, **choices):
    """By rater and phrase."""
    answers = read(*arguments, **choices).answers
    return {(rater, item[0]): answer.values[0] for (rater, item), answer in answers.items()}


def question(*arguments, **choices):
    """The message with which the file is refused."""
    with pytest.raises(CapError) as refused:
        read(*arguments, **choices)
    return str(refused.value)


def group_showing(text, data, *arguments):
    """The number of the first listed group that shows this text, as a user would pick it."""
    listed = re.findall(r"^ +(\d+)\. (.*(?:\n {5}.*)*)", question(data, *arguments), re.MULTILINE)
    return next(number for number, shown in listed if text in shown)
