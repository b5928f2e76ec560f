"""How a pull request moves between its eight states. Pure: each function returns the next state."""

import re
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from assay.settings.service import ServiceSettings
from assay.store.pull_state import Claim, Failure, Outage, PastReview, PullState, Skip, SkipReason, Status

_WIP = re.compile(r"\W*wip(?![^\W_])", re.IGNORECASE)
_MAX_INTERRUPTIONS = 5
_LONGEST_OUTAGE_WAIT, _LONGEST_REFUSAL_WAIT = 60, 900


class PullSnapshot(NamedTuple):
    """A pull request as the forge shows it now."""

    state: Literal["open", "closed", "merged"]
    title: str
    draft: bool
    head_sha: str
    base_branch: str
    updated_at: datetime | None = None

    def matches(self, state: PullState) -> bool:
        known = (state.is_open, state.title, state.draft, state.head_sha, state.base_branch)
        return known == (self.state == "open", self.title, self.draft, self.head_sha, self.base_branch)


def configured_skip(state: PullState, settings: ServiceSettings) -> SkipReason | None:
    if settings.skip_drafts and state.draft:
        return "draft"
    return "wip_title" if settings.skip_wip and _WIP.match(state.title) else None


def settled(state: PullState, settings: ServiceSettings) -> PullState:
    """Enter or leave a skip, and notice a new head, as the known facts and the settings require."""
    if not state.is_open:
        return state.but(claim=None, forced=False, fresh=False)
    if state.status == "reviewing":
        return state
    if reason := configured_skip(state, settings):
        return skipped(state, Skip(reason=reason, sha=state.head_sha))
    if state.status == "skipped":
        return state if _skip_holds(state, settings) else _at_rest(state)
    return _at_rest(state) if state.status == "reviewed" and state.last_reviewed_sha != state.head_sha else state


def sighted(state: PullState, seen: PullSnapshot, settings: ServiceSettings, now: datetime) -> PullState:
    """A push, a closing or a return to draft withdraws the claim of a running review."""
    before = state
    state = state.but(title=seen.title, draft=seen.draft, head_sha=seen.head_sha, base_branch=seen.base_branch)
    state = state.but(outage=None, reads=state.reads + 1)
    state = state.but(comments_read_until=state.comments_read_until or seen.updated_at)
    if seen.state != "open":
        return settled(state.but(status=seen.state, skip=None), settings)
    if before.head_sha and seen.head_sha != before.head_sha:
        state = _at_rest(_without_errors(state).but(last_push_at=now))
    retargeted = before.status == "skipped" and before.base_branch not in ("", seen.base_branch)
    if not state.is_open or retargeted or configured_skip(state, settings):
        state = _at_rest(state)
    return settled(state, settings)


def unreachable(
    state: PullState, message: str, now: datetime, *, retry_after: float | None = None, refused: bool = False
) -> PullState:
    failures = state.outage.failures + 1 if state.outage else 1
    wait = retry_after or min(2 ** min(failures - 1, 10), _LONGEST_REFUSAL_WAIT if refused else _LONGEST_OUTAGE_WAIT)
    since = ((state.outage and state.outage.refused_since) or now) if refused else None
    retry_at = now + timedelta(seconds=wait)
    return state.but(outage=Outage(message=message, failures=failures, refused_since=since, retry_at=retry_at))


def is_out_of_reach(state: PullState, settings: ServiceSettings, now: datetime) -> bool:
    """As when its repository is deleted, or the App is uninstalled."""
    since = state.outage.refused_since if state.outage else None
    return since is not None and now - since > timedelta(days=settings.keep_days)


def abandoned(state: PullState, settings: ServiceSettings) -> PullState:
    """It counts as closed until the forge shows it again."""
    return settled(state.but(status="closed", skip=None, outage=None), settings)


def forced(state: PullState) -> PullState:
    """`/review`. It is dropped, not saved for later, where it cannot help."""
    can_help = state.is_open and state.status not in ("reviewing", "skipped")
    return state.but(forced=True, fresh=True) if can_help else state


def retried(state: PullState, settings: ServiceSettings) -> PullState:
    """`assay retry`: forget the failures, and measure an oversized diff again."""
    state = _without_errors(state).but(outage=None)
    return settled(_at_rest(state), settings) if state.is_open and state.status != "reviewing" else state


def started(state: PullState, claim: Claim) -> PullState:
    return state.but(status="reviewing", claim=claim, forced=False)


def released(state: PullState) -> PullState:
    """The run stepped back through no fault of the change. If it was forced, so is the next."""
    return _at_rest(state).but(forced=state.fresh)


def interrupted(state: PullState, now: datetime) -> PullState:
    """The run died with its worker. A change that keeps killing workers counts as failing."""
    if state.interruptions + 1 < _MAX_INTERRUPTIONS:
        return released(state).but(interruptions=state.interruptions + 1)
    message = f"Its worker stopped {_MAX_INTERRUPTIONS} times during this review."
    return failed(state.but(interruptions=0), Failure(phase="review", message=message, at=now, sha=state.head_sha))


def skipped(state: PullState, skip: Skip) -> PullState:
    return state.but(status="skipped", skip=skip, claim=None, forced=False, fresh=False)


def failed(state: PullState, failure: Failure) -> PullState:
    return state.but(status="error", claim=None, last_error=failure, consecutive_errors=state.consecutive_errors + 1)


def saved(state: PullState, review: PastReview, settings: ServiceSettings) -> PullState:
    """The model's work is done. From here on a failure costs only the posting."""
    others = [past for past in state.history if past.review_id != review.review_id]
    return state.but(history=(*others, review)[-settings.max_history :], fresh=False)


def delivered(state: PullState, review_id: str, posted_as: str | None) -> PullState:
    """True even of a run that lost its claim while it posted. A dry run has no `posted_as`."""
    past = next((past for past in state.history if past.review_id == review_id), None)
    if past is None:
        return state
    now_posted = past.but(posted=posted_as is not None, posted_as=posted_as)
    history = tuple(now_posted if other is past else other for other in state.history)
    return state.but(history=history, last_reviewed_sha=past.sha)


def finished(state: PullState) -> PullState:
    return _without_errors(state).but(status="reviewed", claim=None, outage=None)


def vanished(state: PullState, past: PastReview) -> PullState:
    """The head's review is no longer on the forge. It is posted again, without the model."""
    if state.status != "reviewed" or state.history[-1:] != (past,):
        return state
    return _at_rest(state.but(history=(*state.history[:-1], past.but(posted=False, posted_as=None))))


def _without_errors(state: PullState) -> PullState:
    return state.but(last_error=None, consecutive_errors=0, interruptions=0)


def _skip_holds(state: PullState, settings: ServiceSettings) -> bool:
    skip = state.skip
    if skip is None or skip.sha != state.head_sha:
        return False
    if skip.reason == "diff_too_large":
        return skip.lines is None or skip.lines > settings.max_diff_lines
    if skip.reason == "wip_title":  # An imported state may lack the title.
        return settings.skip_wip and not state.title
    return skip.reason != "draft"


def _at_rest(state: PullState) -> PullState:
    """The state of an open pull request that nothing is reviewing or skipping."""
    status: Status = "pending_review"
    if state.consecutive_errors:
        status = "error"
    elif state.last_reviewed_sha and state.last_reviewed_sha != state.head_sha:
        status = "changes_pushed"
    elif state.last_reviewed_sha and not state.fresh and not state.unposted_review_id:
        status = "reviewed"
    return state.but(status=status, skip=None, claim=None)
