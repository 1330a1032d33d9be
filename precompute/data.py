"""The ``data`` command."""

from typing import Annotated

from typer import Option

from cap_core.base.errors import CapError
from cap_core.base.settings import DEFAULT_MODEL, data_source
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import BLIMP, CHIP, SPACY_MODEL, TREEBANK, WORDNET, Resource
from cap_core.inside.options import DEFAULT_MODEL as INSIDE_MODEL
from cap_core.literalness.options import ReadingSettings
from cap_core.literalness.readout import readout_for

from .terminal import say, show_progress


def data(
    model: Annotated[
        list[str] | None,
        Option(
            help="A model to fetch, as NAME or NAME@REVISION, in place of GPT-2, SmolLM2 and the "
            "score's RoBERTa. Repeatable."
        ),
    ] = None,
    corpora: Annotated[
        bool, Option(help="Whether to fetch WordNet, the treebank sample, CHIP and BLiMP too.")
    ] = True,
) -> None:
    """Fetch what is missing, and list what is present and from where.

    CAP_DATA_SOURCE picks the source: auto, disk, makers or conda.
    """
    from cap_core.composition.manifests import ProbeManifest
    from cap_core.models.files import check_embeddable, fetch_model
    from cap_core.results.catalog import list_results

    data_source()  # a slip in the setting is said once, not for each download
    scoring, multilingual = (readout_for(ReadingSettings(language=code)) for code in ("en", "de"))
    models = dict.fromkeys(model or [DEFAULT_MODEL, INSIDE_MODEL, scoring.encoder.name])
    everything: list[Resource | str] = [SPACY_MODEL, *models]
    if corpora:
        everything += [WORDNET, TREEBANK, CHIP, BLIMP]
    rows, failures = [], []
    # Stored weights need the very revision that they were fitted on.
    fitted = [entry.folder.manifest.model for entry in list_results(ProbeManifest)[0]]
    fitted += [scoring.encoder, multilingual.encoder]
    with show_progress() as progress:
        for wanted in everything:
            title = wanted if isinstance(wanted, str) else wanted.title
            try:
                if isinstance(wanted, str):
                    files = fetch_model(wanted, progress, check_embeddable)
                    for revision in {info.revision for info in fitted if info.name == files.name}:
                        fetch_model(wanted, progress, check_embeddable, revision=revision)
                    origin = "Hugging Face hub" if files.from_hub else "already on disk"
                    rows.append((title, origin, str(files.folder)))
                else:
                    found = fetch(wanted, progress)
                    rows.append((title, found.origin, str(found.path)))
            except CapError as error:
                rows.append((title, "missing", ""))
                if wanted is CHIP:  # it has one source, and the starter set stands in for it
                    say(f"{error} Rating and model scores work without it, on the starter set.")
                elif wanted is BLIMP:
                    say(f"{error} Only --task blimp needs it.")
                else:
                    failures.append(str(error))
    width = max(len(title) for title, _, _ in rows)
    for title, origin, path in rows:
        print(f"{title:{width}}  {origin:16}  {path}".rstrip())
    if failures:
        raise CapError("\n".join(failures))
