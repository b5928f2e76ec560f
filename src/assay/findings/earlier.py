"""What became of the findings of earlier reviews of the same pull request."""

from assay.findings.record import Record


class Earlier(Record):
    id: str
