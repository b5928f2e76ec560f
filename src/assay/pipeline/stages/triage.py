"""A triage: the audit of other reviewers' comments, with no review of our own."""

from assay.errors import UsageError
from assay.findings.review import CoverageStatus, Review
from assay.findings.severity import rank
from assay.pipeline.job import Run
from assay.pipeline.stages.auditing import audit_comments

PRESET = "triage"


def triage(run: Run, review: Review) -> Review:
    """It has not reviewed the change, so it never approves. Comments that cannot be fetched end it."""
    if not run.job.pull:
        raise UsageError("A triage needs a pull request. Give its number or its address.")
    run.progress("Reading the comments")
    review = audit_comments(run, review, list(run.job.read_comments()) if run.job.read_comments else [])
    status: CoverageStatus = "partial" if review.coverage.gaps else "complete" if run.model else "static_only"
    findings = sorted(review.findings, key=lambda finding: -rank(finding.severity))
    return review.but(findings=tuple(findings), verdict="comment", coverage=review.coverage.but(status=status))
