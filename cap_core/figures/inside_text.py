"""The three instruments' results in plain text, for a terminal."""

import textwrap
import unicodedata
from itertools import groupby

from cap_core.engine.variants import PROTOCOL_NAMES
from cap_core.inside.options import LIMITS
from cap_core.inside.results import Heads, Meaning, Merges, Reading
from cap_core.inside.tree import join_layers, phrases, token_tree

_WIDTH = 88
_MOST_PARTS = 8


def merges_text(merges: Merges) -> str:
    """The tree, with the tokens down the left and the layers across, and then its phrases."""
    merged = [
        f"{node.layer:>5}  {textwrap.shorten(visible(node.text), _WIDTH - 7, placeholder=' …')}"
        for node in phrases(merges)
    ]
    listed = ["", "Layer  What has become one", *merged] if merged else []
    return "\n".join([*_tree_lines(merges), *listed, "", _paragraph(LIMITS["merges"])])


def _tree_lines(merges: Merges) -> list[str]:
    """A token's line turns down at its merge layer, and falls until it meets a longer line."""
    leaves = token_tree(merges).leaves()
    names = [visible(leaf.text) or "␣" for leaf in leaves]
    margin = max(map(_columns, [*names, "Layer"]))
    step = max(1, min(4, 60 // merges.n_layers))
    ticks = "".join(str(layer).ljust(5 * step) for layer in range(0, merges.n_layers, 5))
    lines = [f"{'Layer'.ljust(margin)} {ticks}".rstrip()]

    ends = [*join_layers(merges, leaves), merges.n_layers]
    falling: set[int] = set()
    for name, end in zip(names, ends, strict=True):
        cells = []
        for layer in range(merges.n_layers):
            if layer < end:
                cells.append(("┴" if layer in falling else "─").ljust(step, "─"))
            elif layer == end:
                cells.append(("┤" if layer in falling else "┐").ljust(step))
            else:
                cells.append(("│" if layer in falling else " ").ljust(step))
        falling = {end, *(layer for layer in falling if layer > end)}
        lines.append(f"{name}{' ' * (margin - _columns(name))} {''.join(cells)}".rstrip())
    return lines


def meaning_text(meaning: Meaning) -> str:
    """A line for each run of layers that read alike, or for each layer if there are candidates."""
    protocol = PROTOCOL_NAMES.get(meaning.protocol, meaning.protocol)
    candidates = [visible(candidate) for candidate in meaning.candidates]
    rows = [["Layer", *candidates, f"What the {protocol} of “{visible(meaning.span)}” reads as"]]
    for (chances, said), run in groupby(meaning.layers, key=_cells):
        layers = [reading.layer for reading in run]
        named = str(layers[0]) if len(layers) == 1 else f"{layers[0]}–{layers[-1]}"
        rows.append([named, *chances, said])
    return "\n".join([*_table(rows), "", _paragraph(LIMITS["meaning"])])


def _cells(reading: Reading) -> tuple[list[str], str]:
    chances = [f"{value:.2f}" for value in reading.log_probabilities.values()]
    if not reading.readable:
        return chances, "(plain words cannot be read here)"
    if reading.text is None and reading.written:
        return chances, visible(f"(no reading: “{reading.written}” may only echo the frame)")
    return chances, visible(reading.trusted_text or "(no reading)")


def heads_text(heads: Heads) -> str:
    """The heads and MLPs whose cutting changes the answer most."""
    parts = heads.ranked()
    largest = parts[:_MOST_PARTS]
    rows = [["Change", f"Cut alone (the largest {len(largest)} of {len(parts)})"]]
    rows += [[f"{part.change:+.2f}", part.name] for part in largest]
    summary, limits = _paragraph(heads_summary(heads)), _paragraph(LIMITS["heads"])
    return "\n".join([summary, "", *_table(rows), "", limits])


def heads_summary(heads: Heads) -> str:
    return (
        f"The log-probability of “{visible(heads.answer.strip() or heads.answer)}” is "
        f"{heads.unhidden_log_probability:.2f}. It is {heads.uncut_log_probability:.2f} with all "
        f"of the span but its last token hidden from layer {heads.layer} on, and "
        f"{heads.all_cut_log_probability:.2f} if every head before that is cut too."
    )


def visible(text: str) -> str:
    """Line breaks and other control characters are spelled out, and so are not obeyed."""
    return "".join(
        repr(letter)[1:-1] if unicodedata.category(letter) == "Cc" else letter for letter in text
    )


def _table(rows: list[list[str]]) -> list[str]:
    """Every column but the last is aligned right."""
    widths = [max(map(_columns, column)) for column in zip(*rows, strict=True)]
    lines = []
    for *numbers, words in rows:
        cells = zip(numbers, widths, strict=False)
        padded = [" " * (width - _columns(cell)) + cell for cell, width in cells]
        lines.append("  ".join([*padded, words]))
    return lines


def _columns(text: str) -> int:
    """How much of a terminal's line the text takes. A Chinese character takes two columns."""
    letters = [letter for letter in text if not unicodedata.combining(letter)]
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


def _paragraph(text: str) -> str:
    return textwrap.fill(text, _WIDTH)
