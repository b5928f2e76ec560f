"""The stages that only a mentor review runs."""

from dataclasses import replace

from assay.checks.truth_scope import other_tickets, without_ticket
from assay.findings.finding import Finding
from assay.findings.mentoring import Dimension, Mentoring, default_owner, dimension_named
from assay.findings.review import Review
from assay.findings.severity import rank
from assay.pipeline.job import Run
from assay.pipeline.reviewing import cast_for
from assay.reviewers.casting import Role
from assay.reviewers.mentor import (
    MENTOR,
    SECOND_LOOK,
    MaterialWithSiblings,
    briefed,
    fitting_dimensions,
    holds_logic,
    skimming,
)
from assay.reviewers.reading import Reader, Reading

_NON_TRIVIAL_FILES = 3
_FEW_FINDINGS = 3


def ask_mentor(run: Run, review: Review) -> Review:
    if not run.preset.mentors:
        return review
    job, dimensions, source = run.job, _dimensions(run), run.settings.default_review_source
    mentoring = Mentoring(
        quick=job.quick,
        ticket=job.ticket,
        title=without_ticket(review.target.title, job.ticket),
        dimensions=tuple(dimensions),
        review_source=source if job.read_comments or source == "none" else None,
        other_tickets=other_tickets(run.change, job.ticket),
    )
    review = review.but(mentoring=mentoring)
    if not run.model or not job.to_read:
        return review
    language = run.settings.output_language
    roles = [
        briefed(role, dimensions, language, quick=job.quick) if role.persona.name == MENTOR else role
        for role in _cast(run)
    ]
    if outside := [file for file in job.to_read if file.scope == "out"]:
        roles.append(skimming(outside))
    if not any(role.files for role in roles):
        review = review.adding(gaps=["The settings leave no reviewer for this change."])
    run.progress(f"Reviewing with {', '.join(role.persona.name for role in roles if role.files)}")
    reading = _read(run, roles)
    summary = next((reviewer.summary for reviewer in reading.runs if reviewer.summary), "")
    return _with_reading(review.but(summary=summary), reading)


def look_again(run: Run, review: Review) -> Review:
    """Few findings on a change with real logic in it may mean a shallow reading."""
    was_read = any(reviewer.name == MENTOR and reviewer.status == "completed" for reviewer in review.reviewers)
    if not review.mentoring or run.job.quick or not was_read:
        return review
    role = next(role for role in _cast(run) if role.persona.name == MENTOR)
    issues = [finding for finding in review.findings if finding.is_live and finding.kind == "issue"]
    serious = sum(rank(finding.severity) >= rank("major") for finding in issues)
    if sum(map(holds_logic, role.files)) < _NON_TRIVIAL_FILES or serious >= _FEW_FINDINGS:
        return review
    run.progress("Taking a second look")
    found = [f"{finding.location}: {finding.title}" for finding in issues]
    reading = _read(run, [briefed(role, _dimensions(run), run.settings.output_language, quick=False, found=found)])
    return _with_reading(review, reading)


def classify(run: Run, review: Review) -> Review:
    """After the filters: every issue gets its owner, and the second look is credited with what survived."""
    if not review.mentoring:
        return review
    looked = any(reviewer.name == SECOND_LOOK and reviewer.status == "completed" for reviewer in review.reviewers)
    added = sum(finding.sources == (SECOND_LOOK,) and finding.kind == "issue" for finding in review.shown)
    unowned = (finding for finding in review.findings if finding.kind == "issue" and not finding.owner)
    review = review.but(mentoring=review.mentoring.but(second_look=added if looked else None))
    return review.updating(finding.but(owner=default_owner(finding)) for finding in unowned)


def _dimensions(run: Run) -> dict[Dimension, str]:
    wanted = run.settings.quick_review_dimensions if run.job.quick else run.settings.full_review_dimensions
    return fitting_dimensions(wanted, [file for file in run.change.reviewable if file.scope == "in"])


def _cast(run: Run) -> list[Role]:
    inside = tuple(file for file in run.job.to_read if file.scope == "in")
    return cast_for(replace(run.job, unreviewed=inside), run.preset)


def _read(run: Run, roles: list[Role]) -> Reading:
    assert run.model
    material = run.material
    if "consistency" in _dimensions(run):
        material = MaterialWithSiblings(material.change, material.house_rules, material.references)
    reading = Reader(run.model, material, run.settings.output_language).read(roles)
    return replace(reading, findings=list(map(_in_dimension, reading.findings)))


def _in_dimension(finding: Finding) -> Finding:
    """`Error Handling` is `errors`. Security has filters of its own, so it keeps its name."""
    dimension = None if "security" in finding.category else dimension_named(finding.category)
    return finding.but(category=dimension) if dimension else finding


def _with_reading(review: Review, reading: Reading) -> Review:
    review = review.but(reviewers=(*review.reviewers, *reading.runs))
    return review.adding(findings=reading.findings, notes=reading.notes, gaps=reading.gaps)
