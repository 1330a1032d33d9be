"""The stored formats and their summaries. Nothing here needs a model."""
