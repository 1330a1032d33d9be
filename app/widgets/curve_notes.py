"""Moved to the library."""

from cap_core.figures.curve_notes import curve_notes as curve_notes
