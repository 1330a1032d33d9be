"""The ``probe`` command."""

from typing import Annotated

from typer import Option

from cap_core.base.settings import DEFAULT_PROBED_MODEL, PROGRAM, results_folder
from cap_core.spec.probe import ProbeSettings

from . import options
from .terminal import resumable, say, show_progress


def probe(
    model: options.Model = DEFAULT_PROBED_MODEL,
    treebank: Annotated[
        str | None,
        Option(help="A file, folder or zip of bracketed trees. By default NLTK's sample."),
    ] = None,
    sentences: Annotated[
        str | None, Option(help="Plain text to parse in place of trees, a sentence on each line.")
    ] = None,
    probes: Annotated[
        str, Option(help="Any of add, w1, w2, lin, aff, mlp, with commas.")
    ] = "add,w1,w2,lin,aff,mlp",
    representations: options.Representations = "cls,avg",
    layers: options.ProbeLayers = "last",
    curves: Annotated[bool, Option(help="Also fit on parts of the training set.")] = True,
    limit: Annotated[int | None, Option(help="Take a seeded sample of this many phrases.")] = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    out: options.Out = None,
) -> None:
    """Predict each phrase's vector from its children's, into a result. Run it again to resume."""
    settings = ProbeSettings.checked(
        model=model,
        treebank=treebank,
        sentences=sentences,
        probes=options.comma_list(probes),
        representations=options.comma_list(representations),
        layers=options.probe_layers(layers),
        curves=curves,
        limit=limit,
        seed=seed,
        dtype=dtype,
    )
    out = out or results_folder() / settings.folder_name()
    with resumable(), show_progress() as progress:
        from cap_core.jobs.probe import run_probes

        manifest = run_probes(settings, out, device, progress).manifest
    counts = manifest.counts
    say(f"Scored {counts.scored:,} of {counts.candidates:,} distinct phrases.")
    if counts.left_out:
        say(f"{counts.left_out:,} were left out because they do not fit in the model.")
    if manifest.entity_tagger is None:
        say(f"Named entities are not tagged: spaCy's model is missing. `{PROGRAM} data` says why.")
    say(f"`{PROGRAM} report` summarises the result.")
    print(out)
