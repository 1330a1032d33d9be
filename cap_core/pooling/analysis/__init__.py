"""From a stored sweep to tables: survival, controls and comparisons."""
