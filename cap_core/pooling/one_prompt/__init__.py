"""The function ``cap``, which pools one prompt, and what it returns."""
