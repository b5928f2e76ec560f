"""The stage in which models read the change."""

from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.reviewers.casting import cast
from assay.reviewers.personas import load_personas
from assay.reviewers.reading import Reader


def ask_reviewers(run: Run, review: Review) -> Review:
    if not run.model or not run.job.to_read:
        return review
    roles = cast(run.job.to_read, load_personas(run.change.base), run.preset, run.settings)
    if not any(role.files for role in roles):
        review = review.adding(gaps=["The settings leave no reviewer for this change."])
    run.progress(f"Reviewing with {', '.join(role.persona.name for role in roles if role.files)}")
    reading = Reader(run.model, run.material, run.settings.output_language).read(roles)
    summary = next((reviewer.summary for reviewer in reading.runs if reviewer.summary), "")
    review = review.but(reviewers=tuple(reading.runs), summary=summary)
    return review.adding(findings=reading.findings, notes=reading.notes, gaps=reading.gaps)
