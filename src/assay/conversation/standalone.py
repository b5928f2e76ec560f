"""Responding outside the service, where a requested review is made at once instead of being queued."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from assay.conversation.requested_review import RequestedReview
from assay.conversation.respond import Responder
from assay.errors import AssayError
from assay.forge.connect import connect, locate
from assay.forge.protocol import ForgeError
from assay.pipeline.job import Progress
from assay.pipeline.request import Request
from assay.pipeline.run import run_review
from assay.pulls.load import read_pull
from assay.pulls.publish import publish
from assay.pulls.selection import read_base_settings
from assay.store.database import Database
from assay.targets import check_is_pull, open_job, pull_reference


@contextmanager
def open_responder(request: Request) -> Iterator[Responder]:
    reference = pull_reference(request)
    check_is_pull(request, reference)
    number, repository, origin = locate(reference, request.folder)
    assert repository
    with connect(repository, origin, read_only=not request.posting) as forge:
        details = read_pull(forge, number)
        settings = read_base_settings(forge, details, request.overrides)
        with Database(settings.database_url) as database:
            yield Responder(request, forge, details, settings, database)


def carry_out(wanted: RequestedReview, responder: Responder, progress: Progress) -> str:
    """Returns the review's address. A failure is also told to the person who asked."""
    try:
        return review_and_post(wanted.applied_to(responder.request), responder, progress)
    except AssayError:
        with suppress(ForgeError):
            wanted.report_failure(responder.forge, responder.details, responder.settings, responder.database)
        raise


def review_and_post(request: Request, responder: Responder, progress: Progress) -> str:
    with open_job(request, progress) as (job, _):
        review = run_review(job, responder.database, progress)
        return publish(review, responder.forge, job.settings, responder.database).url
