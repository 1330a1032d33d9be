"""Tell a reading from an echo of the frame.

After “oak: a tree”, a vector that means little is often given “a tree”, or “a tree that grows in
the woods”. So is a pine, and rightly. What tells them apart is that the pine is also a tree in a
frame that names none. This rule was added after the “4” of “1984” was seen to read as a tree.
"""

from collections.abc import Sequence

from cap_core.inside.frames import LayerVector, SlotFrame, Written, words_of
from cap_core.inside.options import FRAMES
from cap_core.models.language_model import LanguageModel


def find_readings(
    model: LanguageModel,
    frame: SlotFrame,
    vectors: Sequence[LayerVector],
    lines: Sequence[Written],
    readable: frozenset[int],
) -> set[int]:
    """The indices of the lines that are readings. Another frame must write any borrowed word."""
    found: set[int] = set()
    doubted: dict[int, set[str]] = {}
    for n, ((layer, _), line) in enumerate(zip(vectors, lines, strict=True)):
        if layer not in readable:
            continue
        if borrowed := frame.borrowed(line.text):
            doubted[n] = borrowed
        elif not line.is_echo:
            found.add(n)

    for other in FRAMES.values():
        asked = [n for n in doubted if n not in found and doubted[n].isdisjoint(words_of(other))]
        if asked:
            again = SlotFrame(model, other).write([vectors[n] for n in asked])
            for n, line in zip(asked, again, strict=True):
                if doubted[n].issubset(words_of(line.text)):
                    found.add(n)
    return found
