"""The cost of pooling the words or phrases of running text. See docs/method/pooling.md."""
