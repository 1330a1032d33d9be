"""The items that a sweep left out, in words."""

from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.folder import ResultFolder

_NAMED = 10


def why_left_out(folder: ResultFolder[SweepManifest]) -> list[str]:
    """A sentence for each reason, which names the first few items."""
    manifest = folder.manifest
    if not manifest.lists_left_out:
        why = "has no tokens of its own" if manifest.answers != "token" else "is not a single token"
        return [f"They were left out because the target {why}."] * bool(manifest.counts.left_out)
    said = []
    for reason, rows in folder.read("left_out").groupby("reason", sort=False):
        named = ", ".join(f"{row.item} ({row.target[:30]!r})" for row in rows[:_NAMED].itertuples())
        if len(rows) > _NAMED:
            named += f" and {len(rows) - _NAMED:,} more. To list them, run report --by left_out"
        said.append(f"Left out, as {reason}: {named}.")
    return said
