"""The page Phrase types."""
