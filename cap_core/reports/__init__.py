"""Opens a stored result of any kind, and summarises it as a table."""
