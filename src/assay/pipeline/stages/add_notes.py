"""Adds notes about the change as a whole, such as its size."""

from assay.change.notes import notes_on_content, notes_on_noise
from assay.findings.review import Review
from assay.pipeline.job import Run

_ATTENTION_LIMIT = 100


def add_notes(run: Run, review: Review) -> Review:
    notes = [*notes_on_content(run.change.files), *notes_on_noise(run.change.as_read)]
    count, settings = len(run.change.reviewable), run.settings
    if not review.files:
        notes.append("There are no changes to review.")
    elif not count:
        notes.append("No changed file has lines to review.")
    if count > settings.large_pr_threshold and settings.large_pr_strategy != "proceed":
        advice = " Consider splitting it." if settings.large_pr_strategy == "split_suggestion" else ""
        notes.append(f"This is a large change: {count} files.{advice}")
    if count > _ATTENTION_LIMIT and run.model:
        notes.append(f"Past {_ATTENTION_LIMIT} files, problems that span distant parts of a change are easily missed.")
    if run.job.pull and not (run.change.intent.description or "").strip():
        what = "no description but Assay's own draft" if run.change.intent.has_draft else "no description"
        notes.append(f"The pull request has {what}, so the code could not be checked against its intent.")
    return review.adding(notes=notes)
