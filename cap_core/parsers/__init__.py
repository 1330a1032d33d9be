"""Parsers: spaCy, benepar, and the trees that a user gives."""
