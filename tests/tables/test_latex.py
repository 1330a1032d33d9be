"""LaTeX tables keep their numbers and their text, and pdfLaTeX compiles them."""

import numpy as np
import pandas as pd
from pylatexenc.latex2text import LatexNodes2Text
from typesetting import faults

from cap_core.tables.latex import escape, to_latex

AWKWARD = [
    *("[1] 5% & $x^2$ #~_", "*\\input{x}\n\n<s> |", '"a" -- `b` ^^M', "\x00\x7f\u202e", "}{"),
    *("Straße, naïve, Łódź, ąę, þð, «oui»", "吃醋 🙂", "ρ = −0.3, αβγδ", "Привет, мир", "हिन्दी"),
    *("كلمة", "many words " * 400, ""),
]


def test_a_table_without_a_caption_is_a_bare_tabular():
    table = pd.DataFrame(
        {"a_b": ["5% & $x$", None], "n": [-0.123456, np.nan], "c": [0.99991234, 1]}
    )
    _, _, *lines = to_latex(table).splitlines()
    assert (lines[0], lines[-1]) == (r"\begin{tabular}{lrr}", r"\end{tabular}}")
    read = [LatexNodes2Text().latex_to_text(line.replace(" & ", " ; ")) for line in lines[2:6]]
    assert [line.strip() for line in read if ";" in line] == [
        "a_b ; n ; c",
        "5% & $x$ ; -0.1235 ; 0.9999123",
        "– ; – ; 1",
    ]


def test_an_interval_joins_its_value():
    row = {"drop": 0.5, "drop_ci_low": 0.496, "drop_ci_high": 0.504}
    written = to_latex(pd.DataFrame([row]), "gpt2, tag 5%")
    assert r"\caption{gpt2, tag 5\%}" in written
    assert "drop \\\\\n\\midrule\n0.500 (0.496, 0.504) \\\\" in written


def test_letters_that_pdflatex_lacks_are_kept_and_printed_as_code_points():
    assert escape("吃醋") == r"\othertext{吃醋}{U+5403 U+918B}"


def test_any_text_compiles_and_stays_on_the_page(tmp_path):
    awkward = pd.DataFrame({"text": AWKWARD, "[n]": range(len(AWKWARD))}, dtype=object)
    letters = [chr(code) for code in (*range(0x530), *range(0x1E00, 0x2300))]
    every_letter = pd.DataFrame({"letters": [" ".join(letters[n::400]) for n in range(400)]})
    wide = pd.DataFrame({f"column {n}": ["several words"] for n in range(6)})
    wide = wide.assign(n="80,459")
    caption = " ".join(AWKWARD[:-2])
    tables = [to_latex(awkward, caption), to_latex(awkward[:-2]), to_latex(awkward[:0])]
    tables += [to_latex(every_letter, caption), to_latex(wide, "Wide")]
    assert faults(tables, tmp_path) == []


def test_the_check_sees_a_table_that_is_too_wide_or_too_long(tmp_path):
    wide = r"\begin{tabular}{l}" + "wide " * 40 + r"\end{tabular}"
    long = r"\begin{table}\begin{tabular}{l}" + r"long \\" * 90 + r"\end{tabular}\end{table}"
    found = " ".join(faults([wide, long], tmp_path))
    assert "Overfull" in found
    assert "too large" in found
