"""Start loading what a page needs, as far as the visitor may."""

from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import SPACY_MODEL
from cap_core.settings import PROGRAM

from ..access import is_owner
from ..loaders import PARSER
from .markup import notice
from .waiting import watch


def watch_parser() -> None:
    if PARSER.result is not None:
        return
    if is_owner() or locate(SPACY_MODEL):
        watch(PARSER, "parser")
    else:
        notice(f"Phrases need the parser. The app’s owner can fetch it with “{PROGRAM} data”.")
