"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cap_core.errors import CapError

Model = Annotated[str, Option(help="A Hugging Face hub name, or a local folder.")]
Device = Annotated[str, Option(help="auto (CUDA, else MPS, else the CPU), cpu, mps, cuda, cuda:N.")]
Dtype = Annotated[str, Option(help="float32, bfloat16 or float16.")]
Depth = Annotated[int, Option(help="Phrases lie this far below the root of the parse.")]
JoinLastToken = Annotated[
    bool, Option("--join-last-token", help="Pool the prompt's last token with its phrase.")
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
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Study = Annotated[str | None, Option(help="The study's name, if there are several.")]


def probe_layers(text: str) -> str | list[int]:
    return text if text in ("last", "all") else layer_list(text)


def layer_list(text: str) -> list[int]:
    try:
        return [int(part) for part in comma_list(text)]
    except ValueError:
        raise CapError(f"Cannot read --layers {text!r}. Write numbers such as 0,8,11.") from None


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]
