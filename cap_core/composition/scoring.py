"""Score new phrases with probes that are already fitted."""

from collections.abc import Mapping, Sequence

from cap_core.base.errors import CapError
from cap_core.composition.embedding import embed_texts, token_counts
from cap_core.composition.phrase_table import index_texts
from cap_core.composition.probes import Errors, Probe, distance
from cap_core.models.encoder import Encoder
from cap_core.spec.probe import View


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
