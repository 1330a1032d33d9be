"""Measures of speed and size. Their figures stand in the docs."""
