"""Score new phrases with probes that are already fitted."""

from collections.abc import Mapping, Sequence

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.settings import PROGRAM
from cap_core.composition.embedding import embed_texts, token_counts
from cap_core.composition.phrase_table import index_texts
from cap_core.composition.phrases import phrases_of
from cap_core.composition.probes import Probe, distance
from cap_core.composition.vectors import View
from cap_core.models.encoder import Encoder
from cap_core.results.fits import fitted_probes
from cap_core.results.probe_manifest import ProbeManifest
from cap_core.results.sentence_example import Errors
from cap_core.text.tree import Sentence


def score_pairs(
    encoder: Encoder,
    probes: Mapping[View, Mapping[str, Probe]],
    left: Sequence[str],
    right: Sequence[str],
) -> Errors:
    """The errors for the phrases that have these left and right children."""
    texts, rows = index_texts(left, right)
    for text, count in zip(texts, token_counts(encoder, texts), strict=True):
        if not 0 < count <= encoder.max_tokens:
            raise CapError(
                f"{text[:40]!r} has {count:,} tokens, and {encoder.info.name} takes from 1 to "
                f"{encoder.max_tokens:,}. Shorten or change it."
            )
    errors: Errors = {}
    for view, vectors in embed_texts(encoder, texts, list(probes)).items():
        a, b, parent = vectors[rows.T]
        errors.setdefault(view.representation, {})[view.layer] = {
            name: distance(probe(a, b), parent).tolist() for name, probe in probes[view].items()
        }
    return errors


def stored_probes(
    encoder: Encoder, manifest: ProbeManifest, fits: pd.DataFrame
) -> dict[View, dict[str, Probe]]:
    """A result's probes, which mean nothing for weights other than those they were fitted on."""
    if encoder.info.revision != manifest.model.revision:
        raise CapError(
            f"These probes were fitted on revision {manifest.model.revision[:15]} of "
            f"{manifest.model.name}, and the copy here is {encoder.info.revision[:15]}. "
            f"Fit them again with “{PROGRAM} probe”."
        )
    return {view: fitted_probes(fits, view) for view in manifest.views}


def score_sentences(
    encoder: Encoder, manifest: ProbeManifest, fits: pd.DataFrame, sentences: Sequence[Sentence]
) -> Errors:
    phrases = [phrase for sentence in sentences for phrase in phrases_of(sentence)]
    left, right = [p.left for p in phrases], [p.right for p in phrases]
    return score_pairs(encoder, stored_probes(encoder, manifest, fits), left, right)
