"""How literal a phrase is, from the sentences that it is used in."""
