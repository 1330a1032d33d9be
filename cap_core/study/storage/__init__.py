"""The ratings database: SQLite or PostgreSQL. See docs/formats.md for the format."""
