"""Scored trees as an SVG file, laid out as scored_tree.css lays them out on the page."""

import textwrap
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from xml.etree.ElementTree import Element, SubElement, tostring

from cap_core.composition.phrases import words_of
from cap_core.figures.style import NEUTRAL, shade_colour

from ...data.scored_sentence import ScoredPhrase, ScoredSentence

KEY = "Each bar is a phrase, with its score and percentile."
_WIDTH, _ROW, _GAP, _INDENT, _MARGIN = 1100, 25, 4, 5, 10


def trees_svg(sentences: Sequence[ScoredSentence], about: str, kind: Callable[[str], str]) -> str:
    """``kind`` puts a phrase's label into words."""
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg")
    svg.set("font-family", "Helvetica, Arial, sans-serif")
    _add(svg, "rect", width="100%", height="100%", fill="white")
    heading = textwrap.wrap(about, 160)
    top = _MARGIN + 18.0 * len(heading) + _GAP
    for scored in sentences:
        top += _draw(svg, scored, top, kind) + _MARGIN
    for n, line in enumerate(heading, 1):
        _text(svg, line, _MARGIN, _MARGIN + 18 * n - 5, 13)
    _key(svg, top)
    width, height = _WIDTH + 2 * _MARGIN, top + _ROW + _MARGIN
    svg.attrib |= {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    return tostring(svg, "unicode")


def _draw(svg: Element, scored: ScoredSentence, top: float, kind: Callable[[str], str]) -> float:
    """Returns the tree's height."""
    words, nodes = words_of(scored.sentence), scored.by_span()

    def label(node: ScoredPhrase) -> str:
        return f"{kind(node.phrase.parent)} {node.score} {node.place}".rstrip()

    @cache
    def natural(span: tuple[int, int]) -> float:
        if (node := nodes.get(span)) is None:
            return _length(words[span[0]], 16)
        return max(_length(label(node), 12), _INDENT + _GAP + sum(map(natural, node.halves)))

    def widths(node: ScoredPhrase, width: float) -> list[float] | None:
        """The widths of a phrase's halves, or None if they do not fit side by side."""
        spare = width - _INDENT - _GAP - sum(map(natural, node.halves))
        return [natural(half) + spare / 2 for half in node.halves] if spare > -1e-6 else None

    @cache
    def height(span: tuple[int, int], width: float) -> float:
        if (node := nodes.get(span)) is None:
            return _ROW
        if beside := widths(node, width):
            return _ROW + max(map(height, node.halves, beside))
        return _ROW + sum(height(half, width - _INDENT) for half in node.halves)

    def place(span: tuple[int, int], x: float, y: float, width: float) -> None:
        if (node := nodes.get(span)) is None:
            return _text(svg, words[span[0]], x + 6, y + 16, 16)
        bottom, (left, right) = y + height(span, width), node.halves
        _swatch(svg, node.shade, x=x, y=y, width=width, height=_ROW - _GAP)
        _add(svg, "line", x1=x, x2=x, y1=y, y2=bottom - _GAP, stroke=NEUTRAL)
        _text(svg, label(node), x + 6, y + 15, 12)
        if beside := widths(node, width):
            place(left, x + _INDENT, bottom - height(left, beside[0]), beside[0])
            return place(right, x + width - beside[1], bottom - height(right, beside[1]), beside[1])
        place(left, x + _INDENT, y + _ROW, width - _INDENT)
        return place(right, x + _INDENT, bottom - height(right, width - _INDENT), width - _INDENT)

    place((0, len(words)), _MARGIN, top, _WIDTH)
    return height((0, len(words)), _WIDTH)


def _key(svg: Element, y: float) -> None:
    _text(svg, KEY, _MARGIN, y + 15, 12)
    _text(svg, "Less compositional", _WIDTH - 275, y + 15, 12)
    for step in range(7):
        _swatch(svg, step / 6, x=_WIDTH - 160 + 18 * step, y=y + 5, width=18, height=12)
    _text(svg, "More", _WIDTH - 26, y + 15, 12)


def _length(text: str, size: int) -> float:
    """A generous guess at a text's width, as the reader's font is not known."""
    wide = sum(c in "MWmw" or unicodedata.east_asian_width(c) in "WF" for c in text)
    return 12 + size * (0.58 * len(text) + 0.42 * wide)


def _swatch(svg: Element, shade: float, **box: float) -> None:
    colour, opacity = shade_colour(shade)
    _add(svg, "rect", **box, fill=colour, fill_opacity=opacity)


def _add(svg: Element, name: str, **attributes: object) -> Element:
    return SubElement(svg, name, {k.replace("_", "-"): str(v) for k, v in attributes.items()})


def _text(svg: Element, text: str, x: float, y: float, size: int) -> None:
    legal = "".join(c if c >= " " and c not in "\ufffe\uffff" else "\ufffd" for c in text)  # in XML
    _add(svg, "text", x=x, y=y, font_size=size).text = legal
