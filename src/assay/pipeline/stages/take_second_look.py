"""Reads a change again if it holds real logic and got few findings, which may mean a shallow reading."""

from assay.findings.review import Review
from assay.findings.severity import is_serious
from assay.pipeline.job import Run
from assay.reviewers.dimensions import holds_logic, with_dimensions
from assay.reviewers.finder import Finder

_NON_TRIVIAL_FILES = 3
_FEW_FINDINGS = 3


def take_second_look(run: Run, review: Review) -> Review:
    job, name, language = run.job, run.preset.dimensions_for, run.settings.output_language
    if not (run.model and name and any(each.name == name and each.status == "completed" for each in review.reviewers)):
        return review
    first = next(each for each in job.assignments if each.persona.name == name)
    issues = [finding for finding in review.findings if finding.is_live_issue]
    serious = sum(is_serious(finding.severity) for finding in issues)
    if sum(map(holds_logic, first.files)) < _NON_TRIVIAL_FILES or serious >= _FEW_FINDINGS:
        return review
    run.progress("Taking a second look")
    found = [f"{finding.location}: {finding.title}" for finding in issues]
    again = with_dimensions(
        first._replace(persona=job.personas[name]), job.dimensions, language, quick=False, found=found
    )
    return Finder(run.model, run.finder_context, language).find([again]).added_to(review)
