"""How a description compares with the change that it describes."""

from assay.findings.record import Record


class GitTruth(Record):
    undocumented: tuple[str, ...] = ()
    phantom: tuple[str, ...] = ()
