"""The page People and models."""
