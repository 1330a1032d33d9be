"""LaTeX tables keep their numbers and text, and fit a page."""

import random

import numpy as np
import pandas as pd
import pytest
from typesetting import faults

from cap_core.tables.exports import to_latex

AWKWARD = [
    *("[1] 5% & $x^2$ #~_", "*\\input{x}\n\n<s> |", '"a" -- `b` ^^M', "\x00\x7f\u202e", "}{"),
    *("Straße, naïve, Łódź, ąę, þð", "吃醋 🙂", "ρ = −0.3, αβγδ", "Привет, мир", "हिन्दी", "كلمة"),
    *("W" * 300, "many words " * 400, "醋" * 900, "a_b/" * 40, ""),
]


def test_a_small_table_stays_plain_and_its_text_stays_text():
    assert "0.9999123 &" in to_latex(pd.DataFrame({"cosine": [0.99991234], "n": [1]}))
    table = pd.DataFrame({"a_b": ["[1] 5% & $x^2$", "\\input{x}\n\n<s>"], "n": [-0.123456, np.nan]})
    assert to_latex(table).splitlines()[1:] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"a b & n \\",
        r"\midrule",
        r"{[}1] 5\% \& \$x\textasciicircum{}2\$ & $-$0.1235 \\",
        r"\textbackslash{}input\{x\} \textless{}s\textgreater{} & -- \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_letters_that_pdflatex_lacks_are_kept_and_printed_as_code_points():
    written = to_latex(pd.DataFrame({"phrase": ["café 吃醋 ρ"]}))
    assert r"caf\'{e} \othertext{吃醋}{U+5403 U+918B} $\rho$" in written


def test_ours_and_the_papers_are_named_and_an_interval_joins_its_value():
    row = {"drop": 0.5, "drop_ci_low": 0.4, "drop_ci_high": 0.6, "paper_drop": 0.7}
    written = to_latex(pd.DataFrame([row]), "gpt2, tag 5%")
    assert r"\caption{gpt2, tag 5\%. Brackets hold 95\% intervals.}" in written
    assert "Drop (ours) & Drop (paper) \\\\\n\\midrule\n0.500 (0.400,~0.600) & 0.7 " in written


def test_a_wide_table_loses_no_cell():
    cells = np.arange(1000, 1000 + 3 * 35).reshape(3, 35)
    table = pd.DataFrame(cells).assign(model="gpt2")
    written = to_latex(table, "Wide")
    assert "In every row: Model = gpt2." in written
    assert written.count("1000 &") == written.count(r"\begin{tabular}") > 1
    assert all(written.count(f"& {cell} ") == 1 for cell in cells[:, 1:].flat)


@pytest.mark.parametrize("options", ["10pt", "12pt"])
def test_any_table_fits_the_page(tmp_path, options):
    draw = random.Random(options)

    def column(n):
        if draw.random() < 0.5:
            return [draw.gauss(0, 1) * 10 ** draw.randint(-7, 7) for _ in range(n)]
        return draw.choices(draw.sample(AWKWARD, 3), k=n)

    tables = [to_latex(pd.DataFrame({"text": AWKWARD}), " ".join(AWKWARD))]
    for n_rows, n_columns in ((0, 3), (1, 35), (2, 2), (24, 1), (5, 12), (60, 4)):
        names = [f"{draw.choice(AWKWARD)[:30]}{n}" for n in range(n_columns)]
        table = pd.DataFrame({name: column(n_rows) for name in names})
        tables += [to_latex(table), to_latex(table, draw.choice(AWKWARD))]
    assert faults(tables, tmp_path, options) == []


def test_the_check_sees_a_table_that_is_too_wide_or_too_long(tmp_path):
    wide = r"\begin{tabular}{l}" + "wide " * 40 + r"\end{tabular}"
    long = r"\begin{table}\begin{tabular}{l}" + r"long \\" * 90 + r"\end{tabular}\end{table}"
    found = " ".join(faults([wide, long], tmp_path))
    assert "Overfull" in found
    assert "too large" in found
