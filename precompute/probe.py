"""The ``probe`` command."""

from cap_core.base.settings import PROGRAM, results_folder
from cap_core.composition.options import ProbeSettings

from . import options
from .terminal import resumable, say, show_progress


@options.with_settings
def probe(
    settings: ProbeSettings, device: options.Device = "auto", out: options.Out = None
) -> None:
    """Predict each phrase's vector from its children's, into a result. Run it again to resume."""
    out = out or results_folder() / settings.folder_name()
    with resumable(), show_progress() as progress:
        from cap_core.composition.run import run_probes

        manifest = run_probes(settings, out, device, progress).manifest
    counts = manifest.counts
    say(f"Scored {counts.scored:,} of {counts.candidates:,} distinct phrases.")
    if counts.left_out:
        say(f"{counts.left_out:,} were left out because they do not fit in the model.")
    if manifest.entity_tagger is None:
        say(f"Named entities are not tagged: spaCy's model is missing. `{PROGRAM} data` says why.")
    say(f"`{PROGRAM} report` summarises the result.")
    print(out)
