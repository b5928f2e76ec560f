"""What a panel of reviewers concluded together."""

from assay.findings.record import Record


class Consensus(Record):
    naming_decision: str | None = None
