"""A table of a few columns as LaTeX that pdfLaTeX compiles, whatever text its cells hold."""

import math
import re
import unicodedata

import pandas as pd
from pylatexenc.latexencode import (
    RULE_REGEX,
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
    unicode_to_latex,
)

_LINES_ON_A_PAGE = 40
_LETTERS_ON_A_LINE = 80
_LONGEST_TEXT = 1200
_NUMBERS = re.compile(r"[-−–+<\d .,()%e]*")
_OTHER_TEXT = (
    "% pdfLaTeX lacks some of these letters, so their code points are printed. With XeLaTeX or\n"
    "% LuaLaTeX and a font that has them, change [#2] to #1 below.\n"
    r"\providecommand{\othertext}[2]{\allowbreak[#2]\allowbreak}"
)


def to_latex(table: pd.DataFrame, caption: str = "") -> str:
    """With a ``caption`` it is a numbered table, and without one it can go into the user's own.

    The columns ``x_ci_low`` and ``x_ci_high`` join the cell of ``x``. The cells of a wide table
    wrap, and a long table runs over pages.
    """
    cells = as_printed(table)
    layout = {"index": False, "column_format": _column_format(cells)}
    escaped = cells.map(escape).rename(columns=escape)
    lines_in_a_row = 2 if _wrapped_columns(cells) else 1
    if len(table) * lines_in_a_row > _LINES_ON_A_PAGE:
        long = escaped.to_latex(longtable=True, caption=escape(caption) or None, **layout)
        lines = [r"% In a paper of two columns, put \onecolumn before it.", _in_small_type(long)]
    else:
        lines = [_in_small_type(escaped.to_latex(**layout))]
        if caption:
            top = rf"\begin{{table*}}\centering\caption{{{escape(caption)}}}\smallskip"
            lines = [top, *lines, r"\end{table*}"]
    if any(r"\othertext{" in line for line in lines):
        lines.insert(0, _OTHER_TEXT)
    return "\n".join([r"% Needs \usepackage{array,booktabs,longtable}", *lines, ""])


def _in_small_type(tabular: str) -> str:
    return r"{\footnotesize\setlength{\tabcolsep}{3pt}\noindent" + f"\n{tabular.rstrip()}}}"


def as_printed(table: pd.DataFrame) -> pd.DataFrame:
    """Every cell as text: numbers are rounded, and an estimate is followed by its interval."""
    cells = table.astype(object).map(_cell)
    for name in table.columns:
        low, high = f"{name}_ci_low", f"{name}_ci_high"
        if low in table and high in table:
            cells[name] = _estimates(table[name], table[low], table[high])
            cells = cells.drop(columns=[low, high])
    return cells.rename(columns=str)


def _cell(value: object) -> str:
    if pd.isna(value) is True:
        return "–"
    if not isinstance(value, float):
        return str(value)
    digits = 7 if 0.99 < value < 1 or abs(value) >= 1000 else 4  # some cosines all start 0.99
    return f"{value:.{digits}g}".replace("-", "−")


def _estimates(values: pd.Series, lows: pd.Series, highs: pd.Series) -> list[str]:
    """All with as many decimals as show the narrowest interval's width, and two at least."""
    margins = (highs - lows).astype(float) / 2
    narrowest = margins[margins > 1e-9].min()
    digits = max(-math.floor(math.log10(narrowest)), 2) if narrowest < math.inf else 2
    cells = []
    for value, low, high in zip(values, lows, highs, strict=True):
        if pd.isna(low) or pd.isna(high):
            cells.append(_cell(value))
        else:
            cell = f"{value:z.{digits}f} ({low:z.{digits}f}, {high:z.{digits}f})"
            cells.append(cell.replace("-", "−"))
    return cells


def number_columns(cells: pd.DataFrame) -> set[str]:
    """The headings of the printed columns that hold only numbers, which are set to the right."""
    return {name for name, column in cells.items() if all(map(_NUMBERS.fullmatch, column))}


def _column_format(cells: pd.DataFrame) -> str:
    numbers, shares = number_columns(cells), _wrapped_columns(cells)
    formats = []
    for name in cells.columns:
        if name in shares:
            side = r"\raggedleft" if name in numbers else r"\raggedright"
            width = rf"\dimexpr {shares[name]:.3f}\linewidth-2\tabcolsep"
            formats.append(rf">{{{side}\arraybackslash\hspace{{0pt}}}}p{{{width}}}")
        else:
            formats.append("r" if name in numbers else "l")
    return "".join(formats)


def _wrapped_columns(cells: pd.DataFrame) -> dict[str, float]:
    """If the table is wider than a line, the share of it that each of its long columns gets."""
    lengths = {name: max(map(len, [name, *column])) + 2 for name, column in cells.items()}
    if sum(lengths.values()) <= _LETTERS_ON_A_LINE:
        return {}
    # The square root keeps the shorter of them wide enough for their words.
    weights = {name: math.sqrt(min(length, 60)) for name, length in lengths.items() if length > 10}
    taken = sum(length for name, length in lengths.items() if name not in weights)
    room = max(0.98 - taken / _LETTERS_ON_A_LINE, 0.4)
    return {name: room * weight / sum(weights.values()) for name, weight in weights.items()}


def escape(text: str) -> str:
    """Text that LaTeX prints as it is, on one line, and cut short if no page could hold it."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if len(text) > _LONGEST_TEXT:
        text = text[:_LONGEST_TEXT] + "…"
    return str(_ENCODER.unicode_to_latex(text))


def _as_code_points(letters: re.Match[str]) -> str:
    kept = "".join(letter if letter.isprintable() else "\ufffd" for letter in letters[0])
    codes = " ".join(f"U+{ord(letter):04X}" for letter in letters[0])
    return rf"\othertext{{{kept}}}{{{codes}}}"


def _in_t1_font(letter: re.Match[str]) -> str:
    spelled = r"\textquotedbl" if letter[0] == '"' else unicode_to_latex(letter[0])
    return rf"{{\fontencoding{{T1}}\selectfont {spelled}}}"


_OUR_RULES = [
    # pylatexenc spells more letters than these, but with packages that may be missing.
    (re.compile("[^ -~¡-·¹-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žΑ-ΡΣ-Ωα-ω–—‘’‚“”„†…‹›€←→−≈≤≥]+"), _as_code_points),
    # LaTeX's default font lacks these.
    (re.compile('["«»‚„‹›ÐÞðþĄąĐđĘęĮįŊŋŲų]'), _in_t1_font),
    # These would be read as an option of the row above, or be joined to the next mark.
    (re.compile(r"[\[*`]|([-',])(?=\1)"), r"{\g<0>}{}"),
    (re.compile(r"\|"), r"\\textbar{}"),
]
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_REGEX, _OUR_RULES), "defaults"]
)
