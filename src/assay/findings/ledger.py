"""The recommendation."""

from assay.findings.review import Review, Verdict
from assay.findings.severity import rank


def recommend(review: Review, confidence_floor: float = 0.7) -> Verdict:
    """Only a complete review of some code can approve."""
    still_open = [earlier.severity for earlier in review.earlier if earlier.is_open]
    sure = [finding.severity for finding in review.shown if finding.confidence >= confidence_floor]
    if max(map(rank, [*sure, *still_open]), default=0) >= rank("critical"):
        return "request_changes"
    worst = max(map(rank, [*(finding.severity for finding in review.shown), *still_open]), default=0)
    read_something = any(file.hunks and not file.skipped for file in review.files)
    skimmed = review.mentoring is not None and any(file.scope == "out" for file in review.files)
    if worst >= rank("major") or review.coverage.status != "complete" or not read_something or skimmed:
        return "comment"
    return "approve"
