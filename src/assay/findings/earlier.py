"""What became of the findings of earlier reviews of the same pull request."""

from typing import Literal

from assay.findings.finding import Finding
from assay.findings.severity import tier

Status = Literal["open", "fixed", "wont_fix"]
RESOLVED = "Its thread was resolved."


class EarlierFinding(Finding):
    """A finding that was posted before. `reason` says how its status is known."""

    status: Status = "open"
    changed: bool = False
    """Whether the status differs from the one that was last posted."""
    url: str | None = None

    @property
    def is_open(self) -> bool:
        return self.status == "open"

    @property
    def blocks(self) -> bool:
        return self.is_open and tier(self.severity) == 1

    def now(self, status: Status, reason: str) -> "EarlierFinding":
        return self.but(status=status, reason=reason, changed=self.changed or status != self.status)
