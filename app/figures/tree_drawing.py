"""Scored trees as an SVG file. On the page they are HTML, which scrolls on a phone."""

from collections.abc import Sequence
from itertools import accumulate
from xml.etree.ElementTree import Element, SubElement, tostring

from cap_core.composition.phrases import words_of

from .. import labels
from ..data.scored_sentence import ScoredSentence
from .style import NEUTRAL, shade_colour

_ROW, _GAP, _LETTER, _NARROWEST = 30, 4, 9, 76


def trees_svg(sentences: Sequence[ScoredSentence], about: str) -> str:
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg")
    svg.attrib |= {"font-family": "Helvetica, Arial, sans-serif", "text-anchor": "middle"}
    _add(svg, "rect", width="100%", height="100%", fill="white")
    width, top = _LETTER * len(about) * 3 // 4, _ROW
    for scored in sentences:
        words, rows = words_of(scored.sentence), scored.rows()
        widths = (max(_NARROWEST, _LETTER * (len(word) + 2)) for word in words)
        edges = list(accumulate(widths, initial=_GAP))
        for node, row in zip(scored.nodes, rows, strict=True):
            left, right = edges[node.phrase.start], edges[node.phrase.end] - _GAP
            y = top + _GAP + (row - 1) * _ROW
            box = {"x": left, "y": y, "width": right - left, "height": _ROW - _GAP, "rx": 5}
            colour, opacity = shade_colour(node.shade)
            _add(svg, "rect", **box, fill=colour, fill_opacity=opacity, stroke=NEUTRAL)
            numbers = f"{labels.cosine(1 - node.error)}, {node.place}".rstrip(", ")
            _text(svg, f"{node.label} {numbers}", (left + right) / 2, y + 17, 12)
        top += (max(rows, default=0) + 1) * _ROW
        for word, left, right in zip(words, edges, edges[1:], strict=False):
            _text(svg, word, (left + right - _GAP) / 2, top - 8, 15)
        width = max(width, edges[-1])
    _text(svg, about, width / 2, 18, 12)
    svg.attrib |= {"width": str(width), "height": str(top), "viewBox": f"0 0 {width} {top}"}
    return tostring(svg, "unicode")


def _add(svg: Element, name: str, **attributes: object) -> Element:
    return SubElement(svg, name, {k.replace("_", "-"): str(v) for k, v in attributes.items()})


def _text(svg: Element, text: str, x: float, y: float, size: int) -> None:
    legal = "".join(c if c >= " " and c not in "\ufffe\uffff" else "\ufffd" for c in text)  # in XML
    _add(svg, "text", x=x, y=y, font_size=size).text = legal
