"""The search for a score that follows people more closely than the paper's does."""
