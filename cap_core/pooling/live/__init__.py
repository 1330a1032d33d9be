"""What the page Live asks of a model: whole answers, for every span and layer."""
