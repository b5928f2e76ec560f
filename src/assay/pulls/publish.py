"""Posting a review exactly once.

A forge has no idempotency key, and a failed request may have worked. So the review carries a marker, and the
pull request is searched for it before every try.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from assay.findings.review import Review
from assay.forge import http
from assay.forge.protocol import Forge, ForgeError, PostedReview, ReviewRefused
from assay.pulls.cleanup import settle
from assay.pulls.history import own_reviews
from assay.pulls.prepare import NotPosted, Plan, check_may_post, plan_posting, pull_to_post_on
from assay.report.completion import PostResult
from assay.report.locales import translate
from assay.report.markers import parse_review_marker
from assay.settings.schema import Settings
from assay.store.database import Database
from assay.store.postings import forget_posting, load_posting, posting_lock, record_posting

IN_FLIGHT_SECONDS = 10
"""How long GitHub may go on with a request whose sender has gone."""
_SECONDS_TO_APPEAR = 2
_RETRIES = {"refusal": 2, "fault": 1, "limit": 1, "denied": 0}
_EVENTS = {"approved": "APPROVE", "changes_requested": "REQUEST_CHANGES"}


def publish(
    review: Review,
    forge: Forge,
    settings: Settings,
    database: Database,
    *,
    unattended: bool = True,
    allow_approve: bool = True,
) -> PostResult:
    """Safe to call again after any failure, and from two processes at once. Raises `NotPosted` or `ForgeError`."""

    def plan_now() -> Plan:
        return plan_posting(review, forge, settings, allow_approve=allow_approve)

    try:
        with posting_lock(database, pull_to_post_on(review).key):
            _wait_for_unfinished(database, review)
            plan = plan_now()
            posted = _posted_before(plan, forge, database)
            already = posted is not None
            if posted is None:
                check_may_post(plan, unattended=unattended)
                plan, posted = _send(plan, plan_now, forge, database)
            record_posting(database, review, posted.id, posted.url)
            inline, notes = _read_back(plan, posted, forge, already)
            notes += settle(plan, posted, forge)
    except ForgeError as error:
        error.phase = "post"
        raise
    return PostResult(
        posted.url or plan.details.pull.url, _EVENTS.get(posted.state, "COMMENT"), inline, already, tuple(notes)
    )


def _wait_for_unfinished(database: Database, review: Review) -> None:
    """A process that was killed while sending may still have its review arrive."""
    posting = load_posting(database, review.id)
    if posting and posting.forge_id is None:
        elapsed = (datetime.now(UTC) - posting.sent_at).total_seconds()
        http.pause(min(max(IN_FLIGHT_SECONDS - elapsed, 0), IN_FLIGHT_SECONDS))


def _posted_before(plan: Plan, forge: Forge, database: Database) -> PostedReview | None:
    if own := plan.already_posted:
        return own.posted
    if any(own.marker.id == plan.review.id for own in plan.history.reviews):
        return None
    # The marker may have been edited away, or the forge may not say which account this is.
    recorded = load_posting(database, plan.review.id)
    if recorded and recorded.forge_id:
        known = (review for review in forge.reviews(plan.details.pull.number) if review.id == recorded.forge_id)
        return next(known, None)
    if plan.history.viewer:
        return None
    # Only an installation's token goes unnamed, and it writes as a bot.
    return next((posted for posted in _marked_as(plan, forge) if posted.author.is_bot), None)


def _marked_as(plan: Plan, forge: Forge) -> list[PostedReview]:
    """Reviews that carry this one's marker: this account's or, if that is unknown, anyone's."""
    reviews, viewer = forge.reviews(plan.details.pull.number), plan.history.viewer
    ours = [own.posted for own in own_reviews(reviews, viewer)] if viewer else reviews
    return [posted for posted in ours if (marker := parse_review_marker(posted.body)) and marker.id == plan.review.id]


def _send(plan: Plan, plan_now: Callable[[], Plan], forge: Forge, database: Database) -> tuple[Plan, PostedReview]:
    known = [own.posted for own in plan.history.reviews] if plan.history.viewer else _marked_as(plan, forge)
    there_before = {posted.id for posted in known}
    failures: Counter[str] = Counter()
    while True:
        record_posting(database, plan.review)
        try:
            return plan, forge.create_review(plan.details.pull.number, plan.payload)
        except ForgeError as error:
            failure = error
        kind = _kind(failure)
        failures[kind] += 1
        gives_up = failures[kind] > _RETRIES[kind] or (failure.retry_after or 0) > http.LONGEST_WAIT_SECONDS
        if not failures["fault"]:
            forget_posting(database, plan.review.id)
        if gives_up and kind in ("limit", "denied"):
            raise failure
        http.pause(_SECONDS_TO_APPEAR if kind == "fault" else failure.retry_after or 0)
        if posted := next((each for each in _marked_as(plan, forge) if each.id not in there_before), None):
            if kind == "refusal" and not failures["fault"]:
                _add_lost_comments(plan, posted, forge)
            return plan, posted
        if gives_up:
            raise failure
        current = plan_now()
        if own := current.already_posted:  # It arrived after all, late.
            return plan, own.posted
        plan = _revised(plan, current, failure, last_try=failures["refusal"] == _RETRIES["refusal"])


def _kind(error: ForgeError) -> str:
    if isinstance(error, ReviewRefused):
        return "refusal"
    return "limit" if error.retry_after is not None else "denied" if error.permanent else "fault"


def _add_lost_comments(plan: Plan, posted: PostedReview, forge: Forge) -> None:
    """A refused review has been seen to leave its body behind, without its comments."""
    if plan.payload["comments"] and not _count_comments(plan, posted, forge):
        forge.comment(plan.details.pull.number, replace(plan, inline=False).payload["body"])


def _count_comments(plan: Plan, posted: PostedReview, forge: Forge) -> int:
    return sum(thread.comments[0].review_id == posted.id for thread in forge.threads(plan.details.pull.number))


def _revised(tried: Plan, current: Plan, failure: ForgeError, *, last_try: bool) -> Plan:
    """The next try: from the pull request as it is now, keeping what earlier refusals have taught."""
    plan = replace(current, inline=tried.inline, commit=tried.commit)
    if tried.event == "COMMENT":
        plan = plan.as_comment("verdict_refused")
    if not isinstance(failure, ReviewRefused):
        return plan
    if failure.about == "draft":
        check_may_post(plan, unattended=False)
        raise NotPosted(f"{failure} Submit or discard that review; Assay leaves it alone.")
    if failure.about == "verdict" and tried.event != "COMMENT":
        return plan.as_comment("verdict_refused")
    if failure.about == "commit" and plan.is_stale and not tried.commit:
        return replace(plan, inline=False, commit=plan.details.head_sha)
    if failure.about in ("anchors", "other") and tried.payload["comments"]:
        # The refusal never says which comment it means. If the diff does not explain it, all go in the body.
        return replace(plan, inline=plan.payload["comments"] != tried.payload["comments"] and not last_try)
    raise failure


def _read_back(plan: Plan, posted: PostedReview, forge: Forge, already: bool) -> tuple[int, list[str]]:
    """How many inline comments the forge holds for the review, and what the user should know."""
    language = plan.review.language
    if already:
        return sum(thread.comments[0].review_id == posted.id for thread in plan.history.threads.values()), []
    sent, notes = len(plan.payload["comments"]), list(plan.notices)
    if not plan.inline:
        notes.append(translate(language, "posted.not_inline"))
    if plan.history.reviews:
        notes.append(translate(language, "posting.adds_a_review"))
    if not plan.history.viewer:
        notes.append(translate(language, "posting.no_viewer"))
    try:
        held = _count_comments(plan, posted, forge) if sent else 0
    except ForgeError as error:
        return sent, [*notes, translate(language, "posting.not_read_back", error=error)]
    if held != sent:
        notes.append(translate(language, "posting.comments_missing", held=held, sent=sent))
    return held, notes
