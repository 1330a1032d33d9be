"""A table as LaTeX that fits the page of the standard class ``article``, or any larger one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cap_core.tables.latex_text import OTHER_TEXT, SPACE, spelled, word_widths

_PAGE_WIDTH, _PAGE_HEIGHT, _GAP, _LINE = 345, 470, 6, 9.5
"""In points, for type of 8 points."""
_SMALL = r"\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{3pt}"
_LONGEST_NOTED = 60
_ESTIMATES = {"ci_low": "grouped_accuracy", "baseline_ci_low": "baseline_accuracy"}
"""The intervals in a sweep's report that are not named after their values."""


@dataclass(frozen=True)
class _Column:
    heading: str
    cells: list[str]
    is_number: bool = False
    is_estimate: bool = False

    @cached_property
    def natural(self) -> float:
        """Its width if no line is broken."""
        return max(map(_width, (self.heading, *self.cells)))

    @cached_property
    def least(self) -> float:
        """Its longest word, or more where a long text would make a thin, tall cell."""
        words = (width for text in (self.heading, *self.cells) for width in word_widths(text))
        return min(self.natural, max(*words, math.sqrt(5 * self.natural), self.natural / 30, 0))


def to_latex(table: pd.DataFrame, caption: str = "") -> str:
    """With a ``caption`` it is a numbered table, and otherwise bare. What is undefined is a dash.

    An estimate shares a cell with its interval. If the table is too wide, its type is smaller, its
    cells wrap, and what all rows share is said once. If it is still too wide, its columns go on in
    a further table. One that is too long runs over pages.
    """
    columns, notes = list(_columns(table)), [caption.strip()]
    roomy = sum(1.25 * column.natural + 12 for column in columns) < _PAGE_WIDTH - 20
    banners = [""] * len(table)
    if columns and not roomy:
        columns, banners = _without_banners(columns)
        columns, shared = _without_shared(columns)
        notes.append(shared)
    if caption and any(str(name).endswith("ci_low") for name in table):
        notes.append("Brackets hold 95% intervals")
    text = " ".join(_sentence(note) for note in notes if note)
    if roomy and len(table) <= 25 and len(text) < 500:
        kinds = "".join("r" if column.is_number else "l" for column in columns)
        parts = [_placed(_tabular(_rows(columns, banners), kinds), text, bool(caption))]
    else:
        more = f"Further columns of: {text}" if caption else ""
        parts = [
            _fitted(group, banners, more if n else text, bool(caption))
            for n, group in enumerate(_groups(columns))
        ]
    body = "\n\n".join(parts)
    head = [r"% Needs \usepackage{array,booktabs,longtable}"]
    if r"\begin{longtable}" in body:
        head.append(r"% It runs over pages, so in two columns it needs \onecolumn before it.")
    return "\n".join([*head, *([OTHER_TEXT] if r"\othertext{" in body else []), body, ""])


def as_tabular(table: pd.DataFrame) -> str:
    """Every column under its own name, however wide, for a table environment of the user's."""
    names = list(map(str, table.columns))
    columns = [_Column(n, list(map(_cell, table.iloc[:, at]))) for at, n in enumerate(names)]
    kinds = "".join("r" if dtype.kind in "iufb" else "l" for dtype in table.dtypes)
    body = _tabular(_rows(columns, [""] * len(table)), kinds)
    as_typed = r"\providecommand{\othertext}[2]{#1}"
    return "\n".join([*([as_typed] if r"\othertext{" in body else []), body, ""])


def _columns(table: pd.DataFrame) -> Iterator[_Column]:
    names = list(map(str, table.columns))
    cells = {name: list(map(_cell, table.iloc[:, at])) for at, name in enumerate(names)}
    lows = [name for name in names if name.endswith("ci_low") and f"{name[:-3]}high" in names]
    headings = {name: _heading(name, names) for name in names}
    for low in lows:
        name, high = _ESTIMATES.get(low, low.removesuffix("_ci_low")), f"{low[:-3]}high"
        del cells[low], cells[high]
        if name in cells:
            cells[name] = list(map(_estimate, table[name], table[low], table[high]))
        else:
            cells[low] = [_estimate(None, *ends) for ends in table[[low, high]].to_numpy()]
            headings[low] = _heading(f"{low[:-6]}interval", names)
    for at, name in enumerate(names):
        if name in cells:
            kind = table.dtypes.iloc[at].kind
            yield _Column(headings[name], cells[name], kind in "iuf", kind == "f")


def _heading(name: str, names: Sequence[str]) -> str:
    """``drop`` and ``paper_drop`` become “Drop (ours)” and “Drop (paper)”."""
    if name.startswith("paper_"):
        name = f"{name.removeprefix('paper_')} (paper)"
    elif f"paper_{name}" in names:
        name += " (ours)"
    words = name.replace("_", " ")
    return words[0].upper() + words[1:] if words[:2].isalpha() and len(words) > 1 else words


def _cell(value: object) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if not isinstance(value, float):
        return str(value)
    digits = 7 if 0.99 < value < 1 or abs(value) >= 1000 else 4  # some cosines all start 0.99
    return f"{value:.{digits}g}".replace("-", "−")


def _estimate(value: float | None, low: float, high: float) -> str:
    """With as many decimals as show the interval's width, and three at least."""
    if pd.isna(low) or pd.isna(high):
        return _cell(value)
    magnitude = math.floor(math.log10((high - low) / 2)) if 0 < high - low < math.inf else 0
    number = f"{{:z.{min(max(-magnitude, 3), 8)}f}}".format
    bounds = f"({number(low)}, {number(high)})"
    return (bounds if value is None else f"{number(value)} {bounds}").replace("-", "−")


def _without_banners(columns: Sequence[_Column]) -> tuple[list[_Column], list[str]]:
    """Long texts that open a group of rows, and are blank below, get a line to themselves."""
    opens = [bool(cell) for cell in columns[0].cells]
    lifted = [c for c in columns if c.natural > 90 and list(map(bool, c.cells)) == opens]
    if all(opens) or columns[0] not in lifted or len(lifted) == len(columns):
        return list(columns), [""] * len(opens)
    texts = zip(*(column.cells for column in lifted), strict=True)
    banners = [" ".join(_sentence(cell) for cell in row if cell) for row in texts]
    return [column for column in columns if column not in lifted], banners


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def _without_shared(columns: Sequence[_Column]) -> tuple[list[_Column], str]:
    """The columns that differ between rows, and a note of the rest."""
    kept, shared = list[_Column](), list[str]()
    for column in columns:
        same = len(column.cells) > 1 and len(set(column.cells)) == 1
        if same and column.cells[0] in ("", "–"):
            continue
        if same and len(column.cells[0]) <= _LONGEST_NOTED and len("".join(shared)) < 300:
            shared.append(f"{column.heading} = {column.cells[0]}")
        else:
            kept.append(column)
    if not kept:
        return list(columns), ""
    return kept, f"In every row: {'; '.join(shared)}" if shared else ""


def _groups(columns: Sequence[_Column]) -> list[list[_Column]]:
    """As many columns as fit side by side. Each group starts with those that name a row."""
    if _least(columns) <= _PAGE_WIDTH:
        return [list(columns)]
    n_rows = len(columns[0].cells)
    keys, rest = [_Column("Row", [str(n + 1) for n in range(n_rows)], True)], columns
    for n in range(1, len(columns)):
        needed = _least(columns[:n]) + max(column.least for column in columns[n:])
        if columns[n - 1].is_estimate or needed > 0.75 * _PAGE_WIDTH:
            break
        if len(set(zip(*(column.cells for column in columns[:n]), strict=True))) == n_rows:
            keys, rest = list(columns[:n]), columns[n:]
            break
    groups = [list(keys)]
    for column in rest:
        if _least([*groups[-1], column]) > _PAGE_WIDTH:
            groups.append(list(keys))
        groups[-1].append(column)
    return groups


def _least(columns: Sequence[_Column]) -> float:
    return sum(column.least + _GAP for column in columns)


def _widths(columns: Sequence[_Column]) -> list[float]:
    """The room to spare goes to the narrowest of the columns that can use it."""
    for most in range(_PAGE_WIDTH, -1, -1):
        widths = [max(column.least, min(column.natural, most)) for column in columns]
        if sum(widths) + _GAP * len(widths) <= _PAGE_WIDTH:
            break
    return widths


def _fitted(columns: Sequence[_Column], banners: Sequence[str], text: str, numbered: bool) -> str:
    widths = _widths(columns)
    across = sum(widths) + _GAP * (len(widths) - 1)
    lines = _rows(columns, banners, across)
    kinds = "@{}" + "".join(map(_kind, columns, widths)) + "@{}"
    rows = zip(*([column.heading, *column.cells] for column in columns), strict=True)
    height = sum(_LINE * max(map(_n_lines, row, widths)) for row in rows)
    height += sum(5 + _LINE * _n_lines(each, across / 1.1) for each in banners if each)
    if height + 15 * _n_lines(text, _PAGE_WIDTH / 1.4) <= _PAGE_HEIGHT:
        return _placed(f"{{{_SMALL}\n{_tabular(lines, kinds)}}}", text, numbered, bare=False)
    head, *body = lines
    top = [r"\toprule", head, r"\midrule"]
    title = [rf"\caption{{{spelled(text)}}} \\"] if numbered else []
    lines = [
        *([rf"\noindent {spelled(text)}\par"] if text and not numbered else []),
        rf"{{{_SMALL}\setlength{{\LTcapwidth}}{{\linewidth}}",
        rf"\begin{{longtable}}{{{kinds}}}",
        *(*title, *top, r"\endfirsthead", *top, r"\endhead", r"\bottomrule", r"\endfoot"),
        *body,
        r"\end{longtable}}",
    ]
    return "\n".join(lines)


def _kind(column: _Column, width: float) -> str:
    if width >= column.natural - 1e-6:
        return "r" if column.is_number else "l"
    side = "raggedleft" if column.is_number else "raggedright"
    return rf">{{\{side}\arraybackslash}}p{{{width / _PAGE_WIDTH:.4f}\linewidth}}"


def _placed(tabular: str, text: str, numbered: bool, bare: bool = True) -> str:
    if numbered:
        lines = r"\centering", rf"\caption{{{spelled(text)}}}\smallskip", tabular
        return "\n".join([r"\begin{table*}[tp]", *lines, r"\end{table*}"])
    if bare:
        return tabular
    note = rf"\noindent {spelled(text)}\par" + "\n" if text else ""
    return rf"{note}\medskip\noindent{tabular}"


def _tabular(rows: Sequence[str], kinds: str) -> str:
    head, *body = rows
    lines = r"\toprule", head, r"\midrule", *body, r"\bottomrule"
    return "\n".join([rf"\begin{{tabular}}{{{kinds or 'l'}}}", *lines, r"\end{tabular}"])


def _rows(columns: Sequence[_Column], banners: Sequence[str], width: float = 0) -> list[str]:
    """``width`` is that of a banner."""
    kind = rf"@{{}}p{{{max(width / _PAGE_WIDTH, 0.5):.2f}\linewidth}}@{{}}"
    across = rf"\addlinespace\multicolumn{{{len(columns)}}}{{{kind}}}"
    lines = []
    rows = zip(*([column.heading, *column.cells] for column in columns), strict=True)
    for banner, row in zip(["", *banners], rows, strict=False):
        if banner:
            lines.append(rf"{across}{{\raggedright\itshape {spelled(banner)}}} \\*")
        lines.append(" & ".join(map(spelled, row)) + r" \\")
    return lines or [r"\\"]


def _width(text: str) -> float:
    words = word_widths(text)
    return sum(words) + SPACE * max(len(words) - 1, 0)


def _n_lines(text: str, width: float) -> int:
    n, used = 1, -SPACE
    for word in word_widths(text):
        used += SPACE + word
        if used > width + 1e-6:
            n, used = n + 1, word
    return n
