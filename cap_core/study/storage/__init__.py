"""The ratings database: SQLite or PostgreSQL. See docs/ratings.md for the format."""
