"""The page Layer curves."""
