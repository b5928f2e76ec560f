"""How a description compares with the change that it describes."""

from typing import Literal

from assay.findings.record import Record

StatementStatus = Literal["VERIFIED", "PARTIAL", "NOT_VERIFIED", "UNCHECKED"]


class Statement(Record):
    """Something that the description says the change does."""

    id: str
    """Also the `rule` of the finding that an unmet statement raises."""
    text: str
    status: StatementStatus = "UNCHECKED"
    evidence: str = ""
    location: str = ""


class GitTruth(Record):
    undocumented: tuple[str, ...] = ()
    """Changed, and missing from the description's list of files."""
    phantom: tuple[str, ...] = ()
    """Listed, and not changed."""
    lists_files: bool = False
    claims: tuple[Statement, ...] = ()
