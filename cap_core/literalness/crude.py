"""Hide the crudest words of sampled sentences, which may be shown to a class."""

import re

_CRUDE = re.compile(
    r"\b(?:\w*(?:fuck|shit|bitch|asshole)\w*|(?:nigg|fagg|porn|sodom|whore|slut|cunt|retard)\w*"
    r"|rap(?:e[ds]?|ing|ists?)|sex|penis|cock|dick|pussy)\b",
    re.IGNORECASE,
)


def masked(sentence: str) -> str:
    return _CRUDE.sub("***", sentence)
