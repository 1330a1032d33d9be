"""Words, parse trees, and their alignment to a model's tokens."""
