"""The options of a run, as frozen records. Nothing here imports torch."""
