"""Any text as LaTeX that pdfLaTeX sets with its default fonts, and how wide that will be."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby

OTHER_TEXT = (
    "% pdfLaTeX lacks some of these letters, so their code points are printed. With XeLaTeX or\n"
    "% LuaLaTeX and a font that has them, change [#2] to #1 below.\n"
    r"\providecommand{\othertext}[2]{\allowbreak[#2]\allowbreak}"
)
"""Must come before any text that uses ``\\othertext``."""
SPACE = 2.9
"""Like every width here, in points, and an upper bound for Computer Modern at 8 points."""

_BREAK, _TIE = "\u200b", "\xa0"
_LONGEST_TEXT, _CODE_POINT = 1200, "[U+00000]"
_MATHS = {"−": "-", "→": r"\to", "←": r"\gets", "·": r"\cdot", "×": r"\times", "÷": r"\div"}
_MATHS |= {"±": r"\pm", "≤": r"\le", "≥": r"\ge", "≈": r"\approx", "₁": "_1", "₂": "_2"}
_LETTERS = {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ı": "i"}
_LETTERS |= {"ł": "l", "Ł": "L", "…": "dots", "\\": "textbackslash", "|": "textbar", "†": "dag"}
_LETTERS |= {"~": "textasciitilde", "^": "textasciicircum", "<": "textless", ">": "textgreater"}
_SPELLINGS = (
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"[": "{[}", "*": "{*}", "`": "{`}", '"': r"\texttt{\char34}", _BREAK: r"\allowbreak{}"}
    | {"–": "--", "—": "---", "‘": "{`}", "’": "'", "“": "{``}", "”": "''", _TIE: "~"}
    | {mark: f"${name}$" for mark, name in _MATHS.items()}
    | {mark: f"\\{name}{{}}" for mark, name in _LETTERS.items()}
)
_SYMBOLS = {"α": r"$\alpha$", "β": r"$\beta$", "ρ": r"$\rho$", "Δ": r"$\Delta$"}
"""Only where they stand alone, and so are no part of a Greek word."""
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_WIDTHS = {
    letter: width
    for letters, width in (
        ("abcdeghknopquvxyz", 4.8),
        ("0123456789–", 4.3),
        (f"rst()-I{_TIE}", 3.4),
        ("fijl.,:;'’![]|·", 2.7),
        ("mw%#Δ", 7.2),
        ("MWÆŒ→←—", 8.8),
        ("…", 11.5),
    )
    for letter in letters
}


def spelled(text: str) -> str:
    """On one line, and cut short with an ellipsis if no page could hold it."""
    parts = []
    for known, run in _runs(text):
        if known:
            parts.append("".join(_spelling(letter) or "" for letter in run))
        elif run in _SYMBOLS:
            parts.append(_SYMBOLS[run])
        else:
            kept = "".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs") else c for c in run)
            codes = " ".join(f"U+{ord(letter):04X}" for letter in run)
            parts.append(rf"\othertext{{{kept}}}{{{codes}}}")
    return "".join(parts)


@lru_cache(maxsize=4096)
def word_widths(text: str) -> tuple[float, ...]:
    """Of the pieces of ``spelled(text)`` between which a line may break."""
    printed = "".join(
        run if known or run in _SYMBOLS else f" {_CODE_POINT} " * len(run)
        for known, run in _runs(text)
    )
    words = filter(None, printed.replace(_BREAK, " ").split(" "))
    return tuple(sum(_WIDTHS.get(letter, 6.8) for letter in word) for word in words)


def _runs(text: str) -> list[tuple[bool, str]]:
    """Stretches of letters that pdfLaTeX has, and of those that it lacks."""
    text, room = " ".join(unicodedata.normalize("NFC", text).split()), _LONGEST_TEXT
    for at, letter in enumerate(text):
        room -= 1 if _spelling(letter) else len(_CODE_POINT)
        if room < 0:
            text = f"{text[:at]}…"
            break
    text = re.sub("(?<=-)(?=-)", _BREAK, text)  # or two hyphens would become a dash
    text = re.sub(r"\([\d−+., to–%]{1,24}\)", lambda bounds: bounds[0].replace(" ", _TIE), text)
    runs = ((known, "".join(run)) for known, run in groupby(text, lambda c: bool(_spelling(c))))
    return [(known, re.sub(r"\S{17,}", _breakable, run) if known else run) for known, run in runs]


def _breakable(word: re.Match[str]) -> str:
    return _BREAK.join(re.findall(r"[^_/-]{1,14}[_/-]?|.", word[0]))


@lru_cache(maxsize=4096)
def _spelling(letter: str) -> str | None:
    if letter in _SPELLINGS or " " <= letter <= "~":
        return _SPELLINGS.get(letter, letter)
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return None
