"""Tables as users bring them, and as they take them away."""
