"""The page Your sentence."""
