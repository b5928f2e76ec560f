"""Tries each suggested change, to see whether it may be offered as one click."""

from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.proof.check_suggestion import vetted


def check_suggestions(run: Run, review: Review) -> Review:
    offered = [finding for finding in review.findings if finding.is_live and finding.suggestion is not None]
    if offered:
        run.progress(f"Trying {len(offered)} suggestion(s)")
    return review.updating(vetted(finding, run.change, run.settings) for finding in offered)
