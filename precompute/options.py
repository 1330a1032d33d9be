"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from cap_core.base.errors import CapError
from cap_core.spec.options import Settings

Model = Annotated[str, Option(help="A Hugging Face hub name, or a local folder.")]
Device = Annotated[str, Option(help="auto (CUDA, else MPS, else the CPU), cpu, mps, cuda, cuda:N.")]
Dtype = Annotated[str, Option(help="float32, bfloat16 or float16.")]
Depth = Annotated[int, Option(help="Phrases lie this far below the root of the parse.")]
JoinLastToken = Annotated[
    bool, Option("--join-last-token", help="Pool the prompt's last token with its phrase.")
]
Task = Annotated[str | None, Option(help="idm (definitions), sp (synonyms) or hp (hypernyms).")]
Items = Annotated[
    str | None, Option(help="A CSV, TSV, xlsx or JSON file with the columns prompt and target.")
]
Columns = Annotated[
    str | None,
    Option(metavar="ROLE=NAME,…", help="Which column of the table plays which role."),
]
Site = Annotated[
    str, Option(help="residual, attention-pattern, attention-output, mlp-hidden or mlp-output.")
]
NormPreserving = Annotated[
    bool, Option("--norm-preserving", help="Rescale a pooled vector to its span's mean norm.")
]
Broadcast = Annotated[
    bool, Option("--broadcast", help="Write a pooled vector over its span, keeping the length.")
]
Positions = Annotated[str, Option(help="Rotary positions after pooling: renumbered or original.")]
Template = Annotated[
    str | None, Option(help="Your own wording, with {} for the word, definition or prompt.")
]
PoolTemplate = Annotated[bool, Option(help="Whether the template's tokens are pooled too.")]
Underscores = Annotated[str, Option(help="kept, or spaces in their place.")]
StartToken = Annotated[
    str, Option(help="A start-of-text token: on, off, or as the tokenizer does by itself.")
]
ChatTemplate = Annotated[
    bool, Option("--chat-template", help="Send each prompt as a user's message to a chat model.")
]
Joint = Annotated[
    str,
    Option(
        help="What goes between a prompt and its target: auto (a space, except where writing has "
        "none, as in 100%, $5 or don't), space, or none (only a space that you typed)."
    ),
]
Seed = Annotated[int, Option(help="Seeds random spans and samples.")]
Out = Annotated[
    Path | None,
    Option(help="The result folder. By default under CAP_HOME/results, where the app looks."),
]
Representations = Annotated[str, Option(help="cls (a decoder's last token), avg, or both.")]
ProbeLayers = Annotated[
    str, Option(help="last, all, or numbers such as 0,8,12. Layer 0 is the embeddings.")
]
Latex = Annotated[bool, Option("--latex", help="Print a LaTeX table in place of CSV.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Study = Annotated[str | None, Option(help="The study's name, if there are several.")]


def settings_among(arguments: dict[str, Any], kind: type[Settings]) -> dict[str, Any]:
    """Those of a command's arguments that are named as its settings are."""
    return {name: value for name, value in arguments.items() if name in kind.model_fields}


def probe_layers(text: str) -> str | list[int]:
    return text if text in ("last", "all") else layer_list(text)


def layer_list(text: str) -> list[int]:
    try:
        return [int(part) for part in comma_list(text)]
    except ValueError:
        raise CapError(f"Cannot read --layers {text!r}. Write numbers such as 0,8,11.") from None


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]
