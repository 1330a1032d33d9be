"""The papers' main claims, each checked against stored results."""
