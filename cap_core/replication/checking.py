"""Check every claim against the results in some folders."""

from collections.abc import Sequence
from pathlib import Path

from cap_core.composition.manifests import ProbeManifest
from cap_core.inside.findings.manifest import FindingManifest
from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.ratings.dataset import Dataset
from cap_core.replication.composition_claims import composition_claims
from cap_core.replication.evidence import Evidence
from cap_core.replication.findings import Finding
from cap_core.replication.pooling_claims import copying_figures, pooling_claims
from cap_core.replication.record import Replication
from cap_core.results.catalog import list_results
from cap_core.results.folder import ResultFolder


def replicate(roots: Sequence[Path], chip: Dataset | None) -> Replication:
    """Where several results bear on a claim, the largest counts."""
    evidence = Evidence([Sweep(entry) for entry in list_results(SweepManifest, roots)[0]])
    probes = [entry.folder for entry in list_results(ProbeManifest, roots)[0]]
    checked = Replication(
        pooling=tuple(pooling_claims(evidence)),
        composition=tuple(composition_claims(probes, chip)),
        copying=tuple(copying_figures(evidence)),
        findings=tuple(map(Finding.of, _largest_findings(roots))),
    )
    claims = (*checked.pooling, *checked.composition)
    used = {source.result for claim in claims for source in claim.ours.sources}
    for folder in (*(sweep.entry.folder for sweep in evidence.sweeps), *probes):
        if folder.path.name in used:
            folder.repeat_warnings(with_name=True)
    return checked


def _largest_findings(roots: Sequence[Path]) -> list[ResultFolder[FindingManifest]]:
    """One for each question and model, in the order of the models' depth."""
    largest = {}
    folders = [entry.folder for entry in list_results(FindingManifest, roots)[0]]
    for folder in sorted(folders, key=lambda folder: folder.manifest.counts.scored):
        model = folder.manifest.model
        largest[model.n_layers, model.name, folder.manifest.settings.question] = folder
    return [largest[key] for key in sorted(largest)]
