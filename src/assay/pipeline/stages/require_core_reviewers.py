"""Fails the review if one of its core reviewers failed. It goes on without any of the others."""

from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.report.locales import translator


def require_core_reviewers(run: Run, review: Review) -> Review:
    t = translator(review.language)
    for failed in (reviewer for reviewer in review.reviewers if reviewer.status == "error"):
        if run.preset.tiers and failed.name in run.preset.tiers.core:
            review = review.adding(gaps=[t("selection.core_failed", name=failed.name)])
            review = review.but(coverage=review.coverage.but(status="failed"))
        else:
            review = review.adding(notes=[t("selection.other_failed", name=failed.name)])
    return review
