"""Reviewing and posting from a GitHub Actions run, where nothing is kept between runs."""

from contextlib import suppress
from typing import NamedTuple

from assay.errors import AssayError, UsageError
from assay.findings.review import Review
from assay.forge.connect import connect
from assay.forge.github.actions import Event
from assay.forge.protocol import ForgeError
from assay.models.routes import usable_route
from assay.pipeline.request import Request
from assay.pipeline.run import run_review
from assay.pulls.cleanup import withdraw_old_approvals
from assay.pulls.prepare import NotPosted
from assay.pulls.publish import publish
from assay.settings.load import Overrides, load_settings
from assay.settings.schema import Settings
from assay.store.database import Database
from assay.targets import open_job

_NO_SECRETS = "No model read this change: GitHub gives no secrets to a run for a fork or for Dependabot."
_READ_ONLY = "Not posted: GitHub gives a read-only token to a run for a fork or for Dependabot."


class ActionResult(NamedTuple):
    review: Review
    """Its notes say why it was not posted, if it was not."""
    settings: Settings
    url: str = ""
    posting_failed: bool = False


def review_event(event: Event, overrides: Overrides, *, post: bool) -> ActionResult:
    notes = []
    try:
        route = usable_route(load_settings(overrides).settings, machine_identity=not event.restricted)
    except UsageError:
        if not event.restricted:
            raise
        overrides, notes = overrides.plus(model="none"), [_NO_SECRETS]
    else:
        if route.kind == "agent":
            raise UsageError("Nobody answers the `agent` route in a workflow. Choose a provider, or `none`.")
    # The workspace is not used: it may be shallow or absent, and its files are the pull request's own.
    request = Request(event.reference, None, overrides, posting=post, notes=tuple(notes))
    try:
        return _review_and_post(request, event)
    except AssayError:
        number, repository, origin = event.reference
        if post and repository:  # The approval of an earlier commit must not stand for this one.
            with suppress(AssayError), connect(repository, origin) as forge:
                withdraw_old_approvals(forge, number, load_settings(overrides).settings.output_language)
        raise


def _review_and_post(request: Request, event: Event) -> ActionResult:
    with open_job(request) as (job, pull), Database(job.settings.database_url) as database:
        assert pull
        review = run_review(job, database)
        if not (request.posting and review.files):
            return ActionResult(review, job.settings)
        try:
            return ActionResult(review, job.settings, publish(review, pull.forge, job.settings, database).url)
        except (ForgeError, NotPosted) as error:
            expected = event.restricted and isinstance(error, ForgeError) and error.status == 403 and error.permanent
            review = review.adding(notes=[_READ_ONLY if expected else f"Not posted. {error}"])
            return ActionResult(review, job.settings, posting_failed=not expected)
