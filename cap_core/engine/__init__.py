"""Runs a model on prompts, with edits to its activations, and reads what comes of them."""
