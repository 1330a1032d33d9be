"""People's ratings of phrases: sets, studies, agreement, and the comparison with models."""
