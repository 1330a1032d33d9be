"""Check every claim against the results in some folders."""

from collections.abc import Sequence
from pathlib import Path

from cap_core.composition.manifests import ProbeManifest
from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.ratings.dataset import Dataset
from cap_core.replication.claims import Replication
from cap_core.replication.composition_claims import composition_claims
from cap_core.replication.pooling_claims import Evidence, copying_figures, pooling_claims
from cap_core.results.catalog import list_results


def replicate(roots: Sequence[Path], chip: Dataset | None) -> Replication:
    """Where several results bear on a claim, the largest counts."""
    evidence = Evidence([Sweep(entry) for entry in list_results(SweepManifest, roots)[0]])
    probes = [entry.folder for entry in list_results(ProbeManifest, roots)[0]]
    checked = Replication(
        pooling=tuple(pooling_claims(evidence)),
        composition=tuple(composition_claims(probes, chip)),
        copying=tuple(copying_figures(evidence)),
    )
    used = {s.result for c in (*checked.pooling, *checked.composition) for s in c.ours.sources}
    for folder in (*(sweep.entry.folder for sweep in evidence.sweeps), *probes):
        if folder.path.name in used:
            folder.repeat_warnings(with_name=True)
    return checked
