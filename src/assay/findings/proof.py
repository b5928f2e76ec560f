"""What running a reproduction showed."""

from typing import Literal

from assay.findings.record import Record

Comparison = Literal["base", "suggestion"]
"""Where a reproduction that failed on the head passed: on the base, or on the head with the suggestion applied."""


class Proof(Record):
    filename: str
    """Where the reproduction was run, from the tree's root."""
    code: str
    status: Literal["proven", "refuted", "inconclusive"] = "inconclusive"
    """`refuted` means that it passed on the head."""
    comparison: Comparison | None = None
    command: str = ""
    output: str = ""
    """What it printed on the head: masked, shortened, and the same on every run."""
    reason: str = ""
    """Why it does or does not prove the finding."""
