"""A sweep pools many items at many layers, and stores a row for each."""
