"""Tests a finding's claim about a symbol, such as that it is unused, by looking the symbol up."""

from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.proof.claims import check_claim, claim_of


def look_up_claims(run: Run, review: Review) -> Review:
    if not run.change.source_read:
        return review
    claims = ((finding, claim_of(finding)) for finding in review.findings if finding.is_opinion)
    return review.updating(check_claim(finding, claim, run.change.head) for finding, claim in claims if claim)
