"""Records what a mentor's report and document say about the review itself."""

from assay.checks.description.tickets import other_tickets, without_ticket
from assay.findings.mentor import Mentoring
from assay.findings.review import Review
from assay.pipeline.job import Run


def start_mentoring(run: Run, review: Review) -> Review:
    job, source = run.job, run.settings.default_review_source
    mentoring = Mentoring(
        quick=job.quick,
        ticket=job.ticket,
        title=without_ticket(review.target.title, job.ticket),
        dimensions=tuple(job.dimensions),
        review_source=source if job.read_comments or source == "none" else None,
        other_tickets=other_tickets(run.change, job.ticket),
    )
    return review.but(mentoring=mentoring)
