"""Stored results, read once and shared by all visitors."""
