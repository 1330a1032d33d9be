"""Ratings as data: their files, CHIP, agreement, and the comparison with models."""
