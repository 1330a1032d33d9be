"""The sizes that a figure is laid out for: a screen, a phone, or one column of a paper."""

import textwrap
from typing import NamedTuple

from cap_core.figures import style


class Form(NamedTuple):
    """Lengths are in CSS pixels, 96 to the inch."""

    width: int
    plot_height: int
    font_size: float
    font_family: str = style.FONT
    is_printed: bool = False
    """A printed figure is black on white, and leaves its title to the caption."""
    in_app: bool = False
    """There a figure stretches to its place, so ``width`` is an estimate, and it is unchecked."""

    @property
    def scale(self) -> float:
        """By which the lines, markers and gaps of a screen are multiplied."""
        return self.font_size / 13

    @property
    def letter_width(self) -> float:
        """A little over the average, as text cannot be measured before it is drawn."""
        return self.font_size * 0.54

    @property
    def line_height(self) -> float:
        return self.font_size * 1.3

    @property
    def label_letters(self) -> int:
        """How long a row of a line's name may be."""
        return 12 if self.width < 400 else 22

    def wrapped(self, text: str, width: float) -> list[str]:
        """Running text in rows of about this width, escaped for Plotly."""
        letters = max(int(width / (self.font_size * 0.49)), 10)
        return [style.plain(row) for row in textwrap.wrap(text, letters)]


WIDE = Form(width=1080, plot_height=255, font_size=13)
MEDIUM = Form(width=660, plot_height=240, font_size=13)
PHONE = Form(width=350, plot_height=220, font_size=12)
COLUMN = Form(321, 120, 10, "Helvetica, Arial, sans-serif", is_printed=True)
"""One column of a paper: 8.5 cm wide, in 7.5 pt type."""
