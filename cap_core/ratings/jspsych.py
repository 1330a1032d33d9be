"""jsPsych's export: a row for each trial, with instructions and fixation crosses among them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from cap_core.base.errors import CapError
from cap_core.base.notices import note
from cap_core.ratings.dataset import Scale
from cap_core.ratings.groups import Group, GroupedFile
from cap_core.ratings.long_tables import DETAILS, RATER_NAMES, ROLES, conditions
from cap_core.ratings.scale_points import number_in
from cap_core.ratings.survey_groups import (
    Asked,
    Kind,
    Members,
    group_of,
    sort_questions,
    survey_layout,
)
from cap_core.ratings.wording import BLANK, PARAGRAPH, Stimulus, around_phrases, plain
from cap_core.tables import cells
from cap_core.tables.reading import Table
from cap_core.tables.roles import IGNORE, quoted
from cap_core.tables.sheets import MAX_CELLS, Row

_RATERS = (*RATER_NAMES, "subject", "subject_id", "subjectid", "worker_id", "workerid", "run_id")
_RESPONSES = ("response", "button_pressed", "responses")
"""Before version 6.3, the first had the other names."""
_JSPSYCHS_COLUMNS = (
    *("trial_type", "trial_index", "time_elapsed", "internal_node_id", "plugin_version", "rt"),
    *("stimulus", "question_order", "view_history", "slider_start", "correct"),
)
_COUNTS_FROM_0 = re.compile(r".*button-response|survey-likert")
_TYPED = re.compile(r"survey(-text|-html-form)?")
_UNCLEAR_TIME = re.compile(r"[1-9]\d?\.\d{3}")
"""A spreadsheet may have written 1.500 for 1500. As a decimal, it is too quick for an answer."""


def is_export(table: Table) -> bool:
    return {"trial_type", "trial_index"} <= {*table.columns}


def unpacked(table: Table) -> Table:
    """With one column ``response``, and one such as ``response.Q1`` for each named question."""
    raw = [at for at, name in enumerate(table.columns) if name in _RESPONSES]
    kept = [at for at in range(len(table.header)) if at not in raw]
    trials = [
        (number, row, _answers(next((row[at] for at in raw if _given(row[at])), "")))
        for number, row in table.rows
    ]
    added = list(dict.fromkeys(name for _, _, answers in trials for name in answers))
    if len(added) * len(trials) > MAX_CELLS:
        raise CapError(f"{table.name} has too many survey questions. Save the rating trials alone.")
    rows = [
        (number, [_given(row[at]) for at in kept] + [answers.get(name, "") for name in added])
        for number, row, answers in trials
    ]
    header = [table.header[at] for at in kept] + added
    return replace(table, sheet=table.sheet._replace(faults={}), header=header, held=rows)


def layout(table: Table, scale: Scale) -> GroupedFile:
    """``table`` is ``unpacked``. Its trials name their phrase, or else their text is read."""
    stimulus = _place(table, "stimulus")
    if stimulus is not None and table.chosen.get("phrase") == stimulus:
        table = replace(table, chosen=table.chosen | {"phrase": None})
    table = _with_rater(table)
    stand_in = "" if "rater" in table.columns else PurePath(table.name).stem
    rater = stand_in or table.labels[table.columns.index("rater")]
    note(f"{table.name} is from jsPsych. The rater is {rater!r}.")
    if "phrase" in table.columns:
        table.ask_about("sentence", [*ROLES, *_JSPSYCHS_COLUMNS])

    trials = _trials(table, stand_in)
    groups = _by_question([(phrase, asked) for phrase, asked in trials if phrase], scale)
    names_phrases = bool(groups)
    stimuli = set() if stimulus is None else {row[stimulus] for _, row in table.rows}
    for alike, members in sort_questions(asked for phrase, asked in trials if not phrase):
        doubt = alike.doubt or (_doubt(members, table, stimuli) if alike.wording == BLANK else "")
        group = group_of(members, alike.wording, doubt, scale)
        has_numbers = any(number_in(answer) is not None for answer in group.answers)
        if names_phrases and (not has_numbers or all(_is_first_button(a) for a, _ in members)):
            group = replace(group, may_be_ratings=False)  # it has neither a phrase nor a rating
        groups[group] = members
    return survey_layout(table, groups, stand_in)


def _with_rater(table: Table) -> Table:
    if "rater" in table.columns:
        return table
    places = [table.columns.index(name) for name in _RATERS if name in table.columns]
    if places and "rater" not in table.chosen:
        return table.assuming({"rater": places[0]})
    indexes = [record["trial_index"] for _, record in table.records(["trial_index"])]
    if len(set(indexes)) < len(indexes):
        problem = "It holds several people’s trials, and has no column rater."
        raise table.unclear(problem, open_roles=["rater"])
    return table


def _trials(table: Table, stand_in: str) -> list[tuple[str, Asked]]:
    """Each distinct trial or question with its answers, and the phrase if the trial records one."""
    places, stimulus = table.places([*ROLES, "trial_type", "rt"]), _place(table, "stimulus")
    responses = [at for at, name in enumerate(table.columns) if _is_response(name)]
    responses = [places["rating"]] if "rating" in places else responses
    parts = [places[role] for role in ("left_rating", "right_rating") if role in places]
    if len({_is_response(table.header[at]) for at in (*responses, *parts)}) > 1:
        raise CapError(
            f"{table.name}: jsPsych’s responses may count from 0, unlike columns of your own. Take "
            "the ratings of a phrase and of its parts from the same kind of column."
        )
    answered = [(number, row) for number, row in table.rows if any(row[at] for at in responses)]
    sorting = _conditions(table, answered)
    times = [row[places["rt"]] for _, row in answered] if "rt" in places else []
    if unclear := list(filter(_UNCLEAR_TIME.fullmatch, times)):
        table.tell({"no time is read, as the point in rt may mark thousands": unclear})
        del places["rt"]
    found: dict[tuple[str, Kind, str], Asked] = {}
    for number, row in answered:
        record = _record({role: row[at] for role, at in places.items()}, stand_in)
        phrase, shown = record["phrase"], "" if stimulus is None else row[stimulus]
        plugin = record["trial_type"]
        settings = [f"{table.labels[at]} = {row[at]}" for at in sorting if row[at]]
        for at in (at for at in responses if row[at]):
            is_raw = _is_response(table.header[at])
            question = table.header[at].partition(".")[2] if is_raw else ""
            if phrase:
                text, details = f"{shown}{PARAGRAPH}{question}", settings
            else:
                text, details = shown or question or plugin, [*settings, shown and question]
            kind = Kind(
                title=", ".join(filter(None, [plugin, *details])),
                first_code=0 if is_raw and _COUNTS_FROM_0.fullmatch(plugin) else None,
                is_typed=bool(_TYPED.fullmatch(plugin)),
            )
            asked = found.setdefault((phrase, kind, text), Asked(kind, text))
            asked.records.append((number, record | {"rating": row[at]}))
    return [(phrase, asked) for (phrase, _, _), asked in found.items()]


def _record(trial: dict[str, str], stand_in: str) -> dict[str, str]:
    record = trial | {role: plain(trial.get(role, "")) for role in ("phrase", "sentence")}
    record["rater"] = stand_in or trial["rater"]
    with suppress(CapError):  # no result needs the time
        if milliseconds := cells.count(trial.get("rt", ""), "rt", whole=False):
            record["seconds"] = f"{milliseconds / 1000:f}"
    return record


def _by_question(trials: Sequence[tuple[str, Asked]], scale: Scale) -> dict[Group, Members]:
    """Trials that recorded their phrase are one group, unless they ask different things of it."""
    around = around_phrases({(asked.text, phrase) for phrase, asked in trials})
    alike = defaultdict[tuple[Kind, str], Members](list)
    for phrase, asked in trials:
        wording, sentence = around[asked.text, phrase]
        alike[asked.kind, wording].append((asked, Stimulus(phrase, sentence)))
    return {group_of(each, wording, "", scale): each for (_, wording), each in alike.items()}


def _conditions(table: Table, trials: Sequence[Row]) -> list[int]:
    """The experimenter's own columns that sort trials into a few kinds, as practice and main."""
    rater, stimulus = table.places(["rater"]).get("rater"), _place(table, "stimulus")
    shown = table.places(["phrase"]).get("phrase", stimulus)
    if shown is None:
        return []
    return conditions(trials, _own_columns(table), rater, shown)


def _own_columns(table: Table) -> list[int]:
    known = {"rater", "phrase", "sentence", "rating", *DETAILS, *_JSPSYCHS_COLUMNS, IGNORE}
    return [
        at for at, name in enumerate(table.columns) if name not in known and not _is_response(name)
    ]


def _doubt(members: Members, table: Table, stimuli: set[str]) -> str:
    """About texts that share no wording, and so may be anything."""
    if any(asked.text not in stimuli for asked, _ in members):
        own = quoted([table.labels[at] for at in _own_columns(table)])
        advice = f" If the phrases are in one of {own}, choose it as the phrase column."
        return "These are the names of questions, and perhaps no phrases." + (advice if own else "")
    if screens := [item.phrase for asked, item in members if _is_first_button(asked)]:
        return f"These may be instructions, as only their first button was used: {quoted(screens)}."
    return ""


def _is_first_button(asked: Asked) -> bool:
    return asked.kind.first_code == 0 and set(asked.answers()) == {"0"}


def _place(table: Table, name: str) -> int | None:
    names = [cells.column_name(cell) for cell in table.header]
    return names.index(name) if name in names else None


def _is_response(name: str) -> bool:
    return name.partition(".")[0] == "response"


def _answers(response: str) -> dict[str, str]:
    """A survey's response is an object with an answer for each of its questions."""
    with suppress(ValueError, RecursionError):
        if response.startswith("{"):
            answers = dict(_flattened("response", json.loads(response)))
            is_nameless = list(answers) == ["response.Q0"]
            return {"response": answers["response.Q0"]} if is_nameless else answers
    return {"response": response}


def _flattened(name: str, answer: object) -> Iterator[tuple[str, str]]:
    """A matrix's answer is an object in its turn."""
    if isinstance(answer, dict):
        for key, own in answer.items():
            yield from _flattened(f"{name}.{key}", own)
    else:
        yield name, "" if answer is None else str(answer).strip()


def _given(cell: str) -> str:
    return "" if cell in ("null", "undefined", "NA") else cell
