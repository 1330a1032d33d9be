"""Look inside a span: when its tokens merge, what it means, and which heads join it."""
