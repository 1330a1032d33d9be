"""Options that several commands share."""

from typing import Annotated

from typer import Option

Model = Annotated[str, Option(help="A Hugging Face hub name, or a local folder.")]
Device = Annotated[str, Option(help="auto (CUDA, else MPS, else the CPU), cpu, mps, cuda, cuda:N.")]
Dtype = Annotated[str, Option(help="float32, bfloat16 or float16.")]
Depth = Annotated[int, Option(help="Phrases lie this far below the root of the parse.")]
JoinLastToken = Annotated[
    bool, Option("--join-last-token", help="Pool the prompt's last token with its phrase.")
]
Seed = Annotated[int, Option(help="Seeds random spans and samples.")]


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]
