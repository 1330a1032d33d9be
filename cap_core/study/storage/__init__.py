"""The ratings database: SQLite or PostgreSQL. See docs/studies.md for the format."""
