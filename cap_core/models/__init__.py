"""Loading language models and running their blocks one at a time."""
