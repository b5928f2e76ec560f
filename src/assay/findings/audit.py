"""Another reviewer's comment, and what reading the code says about it."""

from assay.findings.record import Record


class Audit(Record):
    author: str
