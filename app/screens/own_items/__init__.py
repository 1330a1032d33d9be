"""The page Your items."""
