"""The `[service]` section."""

from assay.findings.record import Record


class ServiceSettings(Record):
    pass
