"""Results in, tables out: drops, controls, intervals and comparisons."""
