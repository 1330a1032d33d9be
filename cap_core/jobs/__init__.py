"""Long jobs that turn settings into stored results."""
