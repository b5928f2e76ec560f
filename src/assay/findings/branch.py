"""What a local branch keeps of its reviews. A pull request keeps the same in its markers."""

from typing import Literal

from assay.change.interdiff import FileOutline
from assay.findings.earlier import Dismissal, EarlierFinding
from assay.findings.record import Record

View = Literal["working", "staged", "committed"]
"""How much of a branch's work a review takes in."""


class Remembered(Record):
    finding: EarlierFinding
    true_in: str = ""
    """A digest of its file, as it was when the finding was last known to be true."""
    fixed_in: str = ""
    """The same, for when it was found to be fixed."""
    secret: str = ""
    """Tells its lines from others that look alike once they are masked."""


class BranchReview(Record):
    branch: str
    """The `Branch.key`."""
    view: View
    base_tree: str
    head_tree: str
    head: str
    outline: dict[str, FileOutline]
    """Uncommitted work is in no repository afterwards, so this is all that tells what is new since."""
    id: str = ""
    fingerprint: str = ""
    basis: str = ""
    model: str = ""
    is_complete: bool = False
    findings: tuple[Remembered, ...] = ()
    """Those that it raised and those that it inherited."""
    replaced: tuple[str, ...] = ()
    """The ids of findings on the very same code that it restated or refuted."""

    @property
    def state(self) -> tuple[str, ...]:
        return self.view, self.base_tree, self.head_tree, self.head


class BranchDismissal(Record):
    finding: EarlierFinding
    dismissal: Dismissal
