"""The stage in which models read the change."""

from collections.abc import Sequence
from dataclasses import replace

from assay.findings.consensus import without_overlap
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.pipeline.job import Job, Run
from assay.reviewers.finder import Reader, Reading
from assay.reviewers.personas import load_personas
from assay.reviewers.prompts import render_prompt
from assay.reviewers.scouts import scout
from assay.reviewers.selection import Assignment, TriggerContext, cast
from assay.settings.presets import Preset

NO_REVIEWER = "The settings leave no reviewer for this change."


def ask_reviewers(run: Run, review: Review) -> Review:
    if not run.model or not run.job.to_read or run.preset.mentors:
        return review
    return ask_roles(run, review, cast_for(run.job, run.preset))


def cast_for(job: Job, preset: Preset) -> list[Assignment]:
    subjects = [commit.message.partition("\n")[0] for commit in job.change.commits]
    occasion = TriggerContext([name for name, _ in job.references], job.conversation, subjects)
    return cast(job.to_read, load_personas(job.change.base), preset, job.settings, occasion)


def ask_roles(run: Run, review: Review, roles: Sequence[Assignment]) -> Review:
    assert run.model
    material, preset = run.material, run.preset
    if not any(role.files for role in roles):
        review = review.adding(gaps=[NO_REVIEWER])
    elif preset.scouts_above is not None and len(run.job.to_read) > preset.scouts_above:
        run.progress(f"Scouting {len(run.job.to_read)} files")
        scouted = scout(run.job.to_read, run.model, material)
        material = replace(material, references=[*material.references, *scouted.reports])
        review = review.adding(notes=scouted.notes)
    run.progress(f"Reviewing with {', '.join(role.persona.name for role in roles if role.files)}")
    reader = Reader(run.model, material, run.settings.output_language)
    readings = [reader.read([role for role in roles if role.persona.name not in preset.afterwards])]
    if later := [role for role in roles if role.persona.name in preset.afterwards]:
        readings.append(_read_afterwards(reader, later, readings[0].findings))
    runs = tuple(reviewer for reading in readings for reviewer in reading.runs)
    review = review.but(reviewers=runs, summary=next((reviewer.summary for reviewer in runs if reviewer.summary), ""))
    for reading in readings:
        findings = (_under_rule(finding, roles, preset) for finding in reading.findings)
        review = review.adding(findings=findings, notes=reading.notes, gaps=reading.gaps)
    return review


def _read_afterwards(reader: Reader, roles: Sequence[Assignment], found: Sequence[Finding]) -> Reading:
    raised = [finding for finding in found if finding.is_live_issue]
    already = render_prompt("already_raised", findings=raised)
    reading = reader.read([role.briefed(already) for role in roles])
    return replace(reading, findings=without_overlap(reading.findings, raised))


def _under_rule(finding: Finding, roles: Sequence[Assignment], preset: Preset) -> Finding:
    """A pass also fixes the category, so that `elevate_security` does not depend on the model's choice of word."""
    persona = next(role.persona for role in roles if role.persona.name in finding.sources)
    rule = preset.rules.get(persona.name)
    return finding.but(rule=rule, category=persona.category) if rule else finding
