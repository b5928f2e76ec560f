"""Says who should fix each issue, and credits the second look with its findings that are shown."""

from assay.findings.mentor import default_owner
from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.reviewers.dimensions import SECOND_LOOK


def assign_owners(run: Run, review: Review) -> Review:
    if not review.mentoring:
        return review
    looked = any(reviewer.name == SECOND_LOOK and reviewer.status == "completed" for reviewer in review.reviewers)
    added = sum(finding.sources == (SECOND_LOOK,) and finding.kind == "issue" for finding in review.shown)
    unowned = (finding for finding in review.findings if finding.kind == "issue" and not finding.owner)
    review = review.but(mentoring=review.mentoring.but(second_look=added if looked else None))
    return review.updating(finding.but(owner=default_owner(finding)) for finding in unowned)
