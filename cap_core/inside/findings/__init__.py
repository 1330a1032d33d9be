"""Four tests of what is inside a span, on samples. See docs/method/inside-tests.md."""
