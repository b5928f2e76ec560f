"""Merges findings that plainly make the same point."""

from assay.findings.merge import merge_obvious_duplicates
from assay.findings.review import Review
from assay.pipeline.job import Run


def merge_duplicates(run: Run, review: Review) -> Review:
    return review.updating(merge_obvious_duplicates(review.findings))
