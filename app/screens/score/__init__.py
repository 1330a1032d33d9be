"""The page Score phrases."""
