"""Reviewing, replying and posting from a GitHub Actions run, where nothing is kept between runs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from assay.conversation.outcome import Outcome
from assay.conversation.requested_review import RequestedReview
from assay.conversation.respond import Responder
from assay.conversation.standalone import carry_out, open_responder, review_and_post
from assay.errors import AssayError, UsageError
from assay.findings.review import Review
from assay.forge.connect import connect
from assay.forge.github.actions import Event
from assay.forge.protocol import Forge, ForgeError, PullDetails
from assay.models.lineup import FURTHER_MODELS, further_model
from assay.models.routes import usable_route
from assay.pipeline.request import Request
from assay.pipeline.run import run_review
from assay.pulls.cleanup import withdraw_old_approvals
from assay.pulls.discussion import read_discussion
from assay.pulls.dismissals import Dismissals
from assay.pulls.history import History, history_in
from assay.pulls.load import read_pull
from assay.pulls.prepare import NotPosted
from assay.pulls.publish import publish
from assay.pulls.replies import awaits_review, paused_by
from assay.pulls.selection import find_left_out, read_base_settings
from assay.pulls.status import HeadState, read_status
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
    left_out: LeftOut | None
    """None if reviews are paused."""
    exit_code: int


class Answered(NamedTuple):
    outcome: Outcome
    review_url: str = ""
    """Of a review that a comment asked for."""


def answer_comments(event: Event, overrides: Overrides) -> Answered:
    """Answer all that waits, since GitHub drops a waiting run when a newer one comes.

    On a push, a `/review` is left in the outcome, to be the review of that push.
    """
    with open_responder(_request(event, overrides, post=True)) as responder:
        forge, details = responder.forge, responder.details
        # Anyone can open a pull request from a fork, and a comment's run has the secrets that its pushes may lack.
        is_fork = (details.head_repository or "").lower() != details.pull.repository.lower()
        responder.writers_only = is_fork and not _history(forge, details).reviews
        responder.is_last_try = lambda error: True
        outcome = responder.respond()
        if event.is_comment and outcome.review:
            return Answered(outcome, carry_out(outcome.review, responder, responder.progress))
        if event.is_comment and not is_fork and _has_resumed_unreviewed(responder):
            return Answered(outcome, review_and_post(responder.request, responder, responder.progress))
        return Answered(outcome)


def _has_resumed_unreviewed(responder: Responder) -> bool:
    forge, details = responder.forge, responder.details
    history = _history(forge, details)
    if details.pull.state != "open" or history.has_reviewed(details.head_sha):
        return False
    is_due = awaits_review(history.replies, [own.posted for own in history.reviews])
    return is_due and not find_left_out(forge, details, responder.request.overrides)


def comment_exit_code(event: Event, overrides: Overrides) -> int:
    """A workflow may give a comment's job the name of the review's check, so a gate must hold there too."""
    number, repository, origin = event.reference
    assert repository
    if not event.checks_head:
        return 0
    with connect(repository, origin, read_only=True) as forge:
        details = read_pull(forge, number)
        head_state = HeadState(True, left_out=find_left_out(forge, details, overrides))
        return _gate(forge, details, overrides, head_state)


def skip_event(event: Event, overrides: Overrides, *, post: bool) -> Skipped | None:
    """Apply the base's `[select]` rules, and a pause. Neither hides the review that the head already has."""
    number, repository, origin = event.reference
    assert repository
    with _withdrawing_on_failure(event, overrides, post=post), connect(repository, origin, read_only=True) as forge:
        details = read_pull(forge, number)
        history, left_out = _history(forge, details), find_left_out(forge, details, overrides)
        is_paused = paused_by(history.replies) and read_base_settings(forge, details, overrides).conversation.enabled
        if not (left_out or is_paused) or (history.has_reviewed(details.head_sha) and not event.retargets):
            return None
        exit_code = _gate(forge, details, overrides, HeadState(False, "rule" if left_out else "paused", left_out))
    if post:
        _withdraw_approvals(event, overrides)
    return Skipped(left_out, exit_code)


def _gate(forge: Forge, details: PullDetails, overrides: Overrides, head_state: HeadState) -> int:
    """With `fail_on` the job is a gate, so it ends as the service's status would."""
    if not read_base_settings(forge, details, overrides).fail_on:
        return 0
    state = read_status(forge, details, overrides, head_state).state
    return {"passed": 0, "failed": 1}.get(state, AssayError.exit_code)


def _history(forge: Forge, details: PullDetails) -> History:
    """Unlike `read_history`, it has the replies that came before any review."""
    return history_in(read_discussion(forge, details), Dismissals(forge, details))


def review_event(
    event: Event, overrides: Overrides, *, post: bool, wanted: RequestedReview | None = None
) -> ActionResult:
    request = _request(event, overrides, post=post)
    with _withdrawing_on_failure(event, request.overrides, post=post):
        return _review_and_post(wanted.applied_to(request) if wanted else request, event)


def _request(event: Event, overrides: Overrides, *, post: bool) -> Request:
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
    return Request(event.reference, None, overrides, posting=post, notes=tuple(notes))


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
