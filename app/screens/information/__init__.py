"""The page Information."""
