"""Has the selected reviewers read the change."""

from dataclasses import replace

from assay.findings.consensus import without_overlap
from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.report.plain import clip
from assay.reviewers.finder import Finder
from assay.reviewers.focus import FOCUS
from assay.reviewers.prompts import render_prompt
from assay.reviewers.scouts import scout


def find(run: Run, review: Review) -> Review:
    job, preset, context = run.job, run.preset, run.finder_context
    if not run.model or not job.to_read:
        return review
    names = [each.persona.name for each in job.assignments if each.files]
    if names and preset.scouts_above is not None and len(job.to_read) > preset.scouts_above:
        run.progress(f"Scouting {len(job.to_read)} files")
        scouted = scout(job.to_read, run.model, context)
        context = replace(context, references=[*context.references, *scouted.reports])
        review = review.adding(notes=scouted.notes)
    run.progress(f"Reviewing with {', '.join(names)}")
    finder = Finder(run.model, context, run.settings.output_language)
    found = finder.find([each for each in job.assignments if each.persona.name not in preset.afterwards])
    review = found.added_to(review)
    if later := [each for each in job.assignments if each.persona.name in preset.afterwards]:
        raised = [finding for finding in found.findings if finding.is_live_issue and FOCUS not in finding.sources]
        found = finder.find([each.briefed(render_prompt("already_raised", findings=raised)) for each in later])
        review = replace(found, findings=without_overlap(found.findings, raised)).added_to(review)
    summary = next((reviewer.summary for reviewer in review.reviewers if reviewer.summary), "")
    return _with_files_read(run, review.but(summary=summary))


def _with_files_read(run: Run, review: Review) -> Review:
    """A reviewer that failed has left a gap of its own."""
    assigned = {file.path for each in run.job.assignments for file in each.files}
    if left := [file.path for file in run.job.to_read if file.path not in assigned]:
        paths = clip(", ".join(left), 300)
        review = review.adding(gaps=[f"The settings leave no reviewer for {paths}. To skip a file, use `exclude`."])
    finished = {reviewer.name for reviewer in review.reviewers if reviewer.status == "completed"}
    readers = (each for each in run.job.assignments if each.persona.name in finished and not each.skims)
    read = {file.path for each in readers for file in each.files}
    return review.but(files=tuple(file.but(read=True) if file.path in read else file for file in review.files))
