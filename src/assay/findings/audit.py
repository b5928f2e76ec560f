"""Another reviewer's comment, and what reading the code says about it."""

from typing import Literal

from assay.findings.record import Record

ReviewBot = Literal["coderabbit", "copilot"]
DismissedAs = Literal["earlier_round", "addressed", "out_of_scope", "convention", "invalid", "no_request"]
Outcome = Literal["unread", "actionable", DismissedAs]


class Audit(Record):
    author: str
    """Empty for a deleted account."""
    is_bot: bool = False
    provider: ReviewBot | None = None
    review_id: int | None = None
    comment_id: int | None = None
    """The first comment of its thread. None for a point made in a review's body, which takes no reply."""
    thread_id: str | None = None
    url: str = ""
    resolved: bool = False
    outdated: bool = False
    """Its lines have changed, which does not say that the problem has gone."""
    latest: bool = True
    """Whether it belongs to its provider's latest round."""
    replies: tuple[str, ...] = ()
    written_on: str = ""
    """For an outdated comment, the end of the hunk that it was made on."""

    outcome: Outcome = "unread"
    valid: bool | None = None
    """Whether it was true and worth acting on when it was written. None where nobody decided."""
    why: str = ""
    addressed: bool | None = None
    """Whether the code has been changed to settle it."""

    @property
    def source(self) -> str:
        return self.author or "deleted account"

    @property
    def is_dismissed(self) -> bool:
        return self.outcome not in ("unread", "actionable")
