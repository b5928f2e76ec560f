"""The `[sandbox]` section."""

from assay.findings.record import Record


class SandboxSettings(Record):
    pass
