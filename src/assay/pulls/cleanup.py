"""Tidying up after a review is posted. Each step can be repeated, and none can undo the posting by failing."""

from collections.abc import Callable, Iterator

from assay.findings.severity import tier
from assay.forge.protocol import Forge, ForgeError, PostedReview
from assay.pulls.history import OwnReview
from assay.pulls.prepare import Plan, is_stale
from assay.report.locales import translate


def settle(plan: Plan, posted: PostedReview, forge: Forge) -> list[str]:
    """Returns notes for the user."""
    notes: list[str] = []
    steps: dict[str, Callable[[Plan, PostedReview, Forge], Iterator[str]]] = {
        "not_checked": _withdraw_overtaken_approvals,
        "not_resolved": _resolve_fixed_threads,
        "not_lifted": _lift_met_requests,
    }
    for failure, step in steps.items():
        try:
            notes.extend(step(plan, posted, forge))
        except ForgeError as error:
            notes.append(translate(plan.review.language, f"posting.{failure}", error=error))
    return notes


def _withdraw_overtaken_approvals(plan: Plan, posted: PostedReview, forge: Forge) -> Iterator[str]:
    """An approval outlives its commit, so it stands only while Assay would approve the newest code too."""
    review, number = plan.review, plan.details.pull.number
    overtaken = []
    if review.verdict != "approve" and not plan.is_stale:
        approvals = (own for own in plan.history.reviews if own.posted.state == "approved")
        overtaken = [own.posted.id for own in approvals if own.marker.head != review.target.head]
    # A push can land between the last look at the head and the posting, and `commit_id` is no lock.
    if posted.state == "approved":
        overtaken = [posted.id] if is_stale(review, forge.pull(number)) else []
    for review_id in overtaken:
        forge.dismiss_review(number, review_id, translate(review.language, "posting.withdrawn"))
        yield translate(review.language, "posting.withdrawn")


def _resolve_fixed_threads(plan: Plan, posted: PostedReview, forge: Forge) -> Iterator[str]:
    threads = (plan.history.threads.get(finding.id) for finding in plan.review.earlier if finding.status == "fixed")
    unresolved = [thread for thread in threads if thread and not thread.resolved]
    if unresolved and not plan.is_stale:
        for thread in unresolved:
            forge.resolve(thread)
        yield translate(plan.review.language, "posting.resolved", count=len(unresolved))


def _lift_met_requests(plan: Plan, posted: PostedReview, forge: Forge) -> Iterator[str]:
    """A later comment does not lift a request for changes; an approval does."""
    if plan.is_stale or plan.review.coverage.status not in ("complete", "static_only"):
        return
    standing: list[OwnReview] = []
    for own in plan.history.reviews:
        if own.posted.state == "approved":
            standing = []
        elif own.posted.state == "changes_requested":
            standing.append(own)
    met = [own for own in standing if _is_met(own, plan, posted)] if posted.state != "approved" else []
    for own in met:
        forge.dismiss_review(plan.details.pull.number, own.posted.id, translate(plan.review.language, "posting.met"))
    if met:
        yield translate(plan.review.language, "posting.lifted")


def _is_met(own: OwnReview, plan: Plan, posted: PostedReview) -> bool:
    review = plan.review
    remaining = [*(finding for finding in review.earlier if finding.is_open), *review.shown]
    if own.marker.verdict == "request_changes":
        return not any(tier(finding.severity) == 1 for finding in remaining)
    # A person asked for this one, over findings that would not have blocked: all must be settled, by a later push.
    is_later = own.posted.id != posted.id and own.marker.head != review.target.head
    return is_later and not any(finding.kind == "issue" for finding in remaining)
