"""The page Controls."""
