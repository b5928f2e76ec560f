"""Reviewing and posting from a GitHub Actions run, where nothing is kept between runs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from assay.errors import AssayError, UsageError
from assay.findings.review import Review
from assay.forge.connect import connect
from assay.forge.github.actions import Event
from assay.forge.protocol import ForgeError
from assay.models.lineup import FURTHER_MODELS, further_model
from assay.models.routes import usable_route
from assay.pipeline.request import Request
from assay.pipeline.run import run_review
from assay.pulls.cleanup import withdraw_old_approvals
from assay.pulls.load import read_pull
from assay.pulls.prepare import NotPosted
from assay.pulls.publish import publish
from assay.pulls.selection import find_left_out, read_base_settings
from assay.pulls.status import Standing, read_status
from assay.settings.load import Overrides, load_settings
from assay.settings.schema import Settings
from assay.settings.selection import LeftOut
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


class Skipped(NamedTuple):
    left_out: LeftOut
    exit_code: int


def skip_event(event: Event, overrides: Overrides, *, post: bool) -> Skipped | None:
    """Apply the base's `[select]` rules. With `fail_on` the job is a gate, so it ends as the service's status would."""
    number, repository, origin = event.reference
    assert repository
    with _withdrawing_on_failure(event, overrides, post=post), connect(repository, origin, read_only=True) as forge:
        details = read_pull(forge, number)
        if not (left_out := find_left_out(forge, details, overrides)):
            return None
        is_gate = read_base_settings(forge, details, overrides).fail_on
        state = read_status(forge, details, overrides, Standing(False, "rule", left_out)).state if is_gate else "passed"
    if post:
        _withdraw_approvals(event, overrides)
    return Skipped(left_out, {"passed": 0, "failed": 1}.get(state, AssayError.exit_code))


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
        for key in FURTHER_MODELS if event.restricted else ():  # Dependabot may have the first model's key alone.
            try:
                further_model(load_settings(overrides).settings, key, machine_identity=False)
            except UsageError:
                overrides = overrides.plus(**{key: "none"})
    # The workspace is not used: it may be shallow or absent, and its files are the pull request's own.
    request = Request(event.reference, None, overrides, posting=post, notes=tuple(notes))
    with _withdrawing_on_failure(event, overrides, post=post):
        return _review_and_post(request, event)


@contextmanager
def _withdrawing_on_failure(event: Event, overrides: Overrides, *, post: bool) -> Iterator[None]:
    try:
        yield
    except AssayError:
        if post:
            _withdraw_approvals(event, overrides)
        raise


def _withdraw_approvals(event: Event, overrides: Overrides) -> None:
    """The approval of an earlier commit, or one that was given for another base, must not stand for this change."""
    number, repository, origin = event.reference
    if repository:
        with suppress(AssayError), connect(repository, origin) as forge:
            language = load_settings(overrides).settings.output_language
            withdraw_old_approvals(forge, number, language, of_head=event.retargets)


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
