"""What running a reproduction showed."""

from assay.findings.record import Record


class Proof(Record):
    filename: str
    code: str
