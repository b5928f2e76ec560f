"""Has a model write the overview for the summary comment. A review is complete without one."""

from assay.findings.overview import Overview
from assay.findings.record import digest
from assay.findings.review import Review
from assay.pipeline.job import Run
from assay.reviewers.summarizer import overview_task


def summarize(run: Run, review: Review) -> Review:
    if not (run.model and run.job.posting and run.settings.summary_comment):
        return review
    overview, change = Overview(), run.change
    if run.job.to_read:  # Otherwise no reviewer is asked either, and the posted overview still holds.
        [outcome] = run.model.ask([overview_task(run.context, run.model.prompt_budget, review.language)])
        overview = outcome.answer.as_overview(change) if outcome.answer else overview
    lines = [(file.path, [*file.removed.values()], [*file.added.values()]) for file in change.files]
    return review.but(overview=overview.but(diff_digest=digest(lines)))
