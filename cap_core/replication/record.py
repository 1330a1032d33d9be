"""Everything that the page Replication shows, as it is stored."""

from typing import Literal

from cap_core.base.records import Record
from cap_core.replication.claims import Claim, Figure
from cap_core.replication.findings import Finding


class Replication(Record):
    format_version: Literal[1] = 1
    pooling: tuple[Claim, ...] = ()
    composition: tuple[Claim, ...] = ()
    copying: tuple[Figure, ...] = ()
    """The figures that show how much of the drop in hypernyms is copying."""
    findings: tuple[Finding, ...] = ()
