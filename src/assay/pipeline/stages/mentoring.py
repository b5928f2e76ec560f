"""The stages that only a mentor review runs."""

from dataclasses import replace
from typing import get_args

from assay.checks.description.compare_files import compare_files
from assay.checks.description.file_lists import read_walkthrough
from assay.checks.description.parse import MAX_CHARACTERS
from assay.checks.description.tickets import other_tickets, without_ticket
from assay.errors import AssayError
from assay.findings.audit import ReviewBot
from assay.findings.finding import Finding
from assay.findings.mentor import Dimension, Mentoring, default_owner, dimension_named
from assay.findings.review import Review
from assay.findings.severity import rank
from assay.pipeline.job import Run
from assay.pipeline.stages.reviewing import NO_REVIEWER, cast_for
from assay.report.locales import translate
from assay.reviewers.dimensions import (
    MENTOR,
    SECOND_LOOK,
    PromptContextWithSiblings,
    briefed,
    fitting_dimensions,
    holds_logic,
    skimming,
)
from assay.reviewers.finder import Reader, Reading
from assay.reviewers.selection import Assignment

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
        review = review.adding(gaps=[NO_REVIEWER])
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
    issues = [finding for finding in review.findings if finding.is_live_issue]
    serious = sum(rank(finding.severity) >= rank("major") for finding in issues)
    if sum(map(holds_logic, role.files)) < _NON_TRIVIAL_FILES or serious >= _FEW_FINDINGS:
        return review
    run.progress("Taking a second look")
    found = [f"{finding.location}: {finding.title}" for finding in issues]
    reading = _read(run, [briefed(role, _dimensions(run), run.settings.output_language, quick=False, found=found)])
    return _with_reading(review, reading)


def check_walkthroughs(run: Run, review: Review) -> Review:
    """After the audit. A bot's silence says nothing of the files that its own summary leaves out."""
    if not review.mentoring or run.job.quick or not run.job.read_walkthroughs:
        return review
    spoke = {finding.audit.provider for finding in review.audited if finding.audit and finding.audit.latest}
    silent = [
        name for name in get_args(ReviewBot) if review.mentoring.review_source in ("all", name) and name not in spoke
    ]
    try:
        texts = run.job.read_walkthroughs() if silent else {}
    except AssayError as error:
        return review.adding(notes=[translate(review.language, "mentor.walkthrough.failed", error=error)])
    # Bots leave out lock files and the like, as Assay does.
    skipped = {file.path for file in run.change.files if file.skipped}
    compared = {}
    for name in filter(texts.get, silent):
        truth = compare_files(texts[name][:MAX_CHARACTERS], run.change, read_walkthrough)
        compared[name] = truth.but(undocumented=tuple(path for path in truth.undocumented if path not in skipped))
    return review.but(mentoring=review.mentoring.but(walkthroughs=compared))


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


def _cast(run: Run) -> list[Assignment]:
    inside = tuple(file for file in run.job.to_read if file.scope == "in")
    return cast_for(replace(run.job, unreviewed=inside), run.preset)


def _read(run: Run, roles: list[Assignment]) -> Reading:
    assert run.model
    material = run.material
    if "consistency" in _dimensions(run):
        material = PromptContextWithSiblings(material.change, material.house_rules, material.references)
    reading = Reader(run.model, material, run.settings.output_language).read(roles)
    return replace(reading, findings=list(map(_in_dimension, reading.findings)))


def _in_dimension(finding: Finding) -> Finding:
    """`Error Handling` is `errors`. Security has filters of its own, so it keeps its name."""
    dimension = None if "security" in finding.category else dimension_named(finding.category)
    return finding.but(category=dimension) if dimension else finding


def _with_reading(review: Review, reading: Reading) -> Review:
    review = review.but(reviewers=(*review.reviewers, *reading.runs))
    return review.adding(findings=reading.findings, notes=reading.notes, gaps=reading.gaps)
