"""What a mentor review adds to its findings."""

from assay.findings.record import Record


class Mentoring(Record):
    quick: bool = False
