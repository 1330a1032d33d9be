"""The page Replication."""
