"""The parses of prompts that visitors type."""

from cap_core.text.tree import Parse

from ...data.cache import cached
from ...runtime import loaders


@cached(256)
def parsed(text: str) -> Parse:
    return loaders.PARSER.wait().parse([text])[0]
