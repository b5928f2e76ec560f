"""What would be posted for a review, given the pull request as it stands now. Nothing here writes."""

from dataclasses import dataclass, replace
from typing import Any

from assay.errors import AssayError, UsageError
from assay.findings.ledger import recommend
from assay.findings.repeats import find_repeats, is_tracked, without_repeats
from assay.findings.review import Pull, Review
from assay.forge.protocol import Forge, PullDetails
from assay.pulls.history import History, OwnReview, read_history
from assay.report.locales import translate
from assay.report.posted import review_payload
from assay.settings.presets import load_preset
from assay.settings.schema import Settings


class NotPosted(AssayError):
    """A rule, not a fault, keeps the review local."""


@dataclass(frozen=True)
class Plan:
    review: Review
    """With the forge's own hunks, and without what has been posted since it was made."""
    settings: Settings
    details: PullDetails
    history: History
    event: str
    notices: tuple[str, ...] = ()
    inline: bool = True
    commit: str | None = None
    """Stands in for the reviewed commit where the forge no longer takes that."""

    @property
    def is_stale(self) -> bool:
        return is_stale(self.review, self.details)

    @property
    def payload(self) -> dict[str, Any]:
        payload = review_payload(self.review, self.settings, self.event, inline=self.inline, notes=self.notices)
        return payload | {"commit_id": self.commit} if self.commit else payload

    @property
    def already_posted(self) -> OwnReview | None:
        """A partial review that was then resumed keeps its id, and has more to say."""
        same = [own for own in self.history.reviews if own.marker.id == self.review.id]
        if same and same[-1].marker.coverage == "partial":
            has_more = any(finding.kind != "praise" for finding in self.review.shown)
            if has_more or self.review.coverage.status != "partial":
                return None
        return same[-1] if same else None

    def noting(self, key: str, **values: object) -> "Plan":
        return replace(self, notices=(*self.notices, translate(self.review.language, f"posting.{key}", **values)))

    def as_comment(self, why: str) -> "Plan":
        return self if self.event == "COMMENT" else replace(self.noting(why), event="COMMENT")


def pull_to_post_on(review: Review) -> Pull:
    if not review.target.pull:
        raise UsageError(
            f"Review {review.id} is of {review.target.label}, not of a pull request, so it cannot be posted."
        )
    if load_preset(review.preset).audit_only:
        raise UsageError(f"{review.id} is a triage, which has no findings of its own to post.")
    return review.target.pull


def wanted_event(review: Review, settings: Settings) -> str:
    """A review that did not read everything never approves, whatever was asked for."""
    choice = settings.verdict or load_preset(review.preset).verdict
    verdict = review.verdict if choice == "auto" else choice
    return "COMMENT" if verdict == "approve" and review.coverage.status != "complete" else verdict.upper()


def is_stale(review: Review, details: PullDetails) -> bool:
    reviewed_base = review.target.pull.base_branch if review.target.pull else ""  # An imported review knows none.
    retargeted = reviewed_base not in ("", details.pull.base_branch)
    return details.head_sha != review.target.head or retargeted


def plan_posting(review: Review, forge: Forge, settings: Settings, *, allow_approve: bool = True) -> Plan:
    number = pull_to_post_on(review).number
    history = read_history(forge, forge.pull(number))
    review = _caught_up(review, history, settings)
    hunks = {file.path: tuple(file.spans) for file in forge.files(number)} if review.shown else {}
    details = forge.pull(number)  # Read last, so that it vouches for the hunks.
    if not is_stale(review, details):
        review = review.but(files=tuple(file.but(hunks=hunks.get(file.path, ())) for file in review.files))
    return _within_limits(Plan(review, settings, details, history, wanted_event(review, settings)), allow_approve)


def check_may_post(plan: Plan, *, unattended: bool) -> None:
    review, settings = plan.review, plan.settings
    if review.coverage.status == "failed":
        raise NotPosted("The review failed, so there is nothing to post.")
    if plan.history.has_draft:
        raise NotPosted(
            f"This account has a pending review on {plan.details.pull.url}, which blocks another. "
            "Submit or discard it there; Assay leaves it alone."
        )
    if not unattended:
        return
    if (count := len(plan.payload["comments"])) > settings.safety_rail_threshold:
        raise NotPosted(
            f"{count} inline comments are more than an unattended run may post "
            f"(`safety_rail_threshold` is {settings.safety_rail_threshold}). Lower --max-inline, or post on a terminal."
        )
    confidences = [finding.confidence for finding in (*review.shown, *review.unsure) if finding.kind == "issue"]
    doubtful = confidences and max(confidences) < settings.confidence_floor
    if plan.event == "REQUEST_CHANGES" and doubtful and not any(earlier.blocks for earlier in review.earlier):
        raise NotPosted("An unattended run does not request changes when every finding is under `confidence_floor`.")


def _caught_up(review: Review, history: History, settings: Settings) -> Review:
    """A stored review may be posted after another one, or after one of its earlier findings was dismissed."""
    known = {finding.id for finding in review.earlier}
    unknown = [finding for finding in history.earlier(history.reviews) if finding.id not in known]
    earlier = [
        finding.now("wont_fix", reason)
        if finding.is_open and (reason := history.dismissals.get(finding.id))
        else finding
        for finding in review.earlier
    ]
    earlier += filter(is_tracked, unknown)
    caught_up = without_repeats(review, find_repeats(review.findings, unknown, by_id=True), unknown)
    caught_up = caught_up.but(earlier=tuple(earlier))
    if caught_up.earlier == review.earlier:
        return caught_up
    return caught_up.but(verdict=recommend(caught_up, settings.confidence_floor))


def _within_limits(plan: Plan, allow_approve: bool) -> Plan:
    review, details = plan.review, plan.details
    assert review.target.pull
    if plan.is_stale:
        plan = replace(plan.noting("stale", commit=review.target.head[:7]), event="COMMENT")
    if details.pull.state != "open":
        meanwhile = review.target.pull.state == "open"
        plan = replace(plan.noting(details.pull.state), event="COMMENT") if meanwhile else plan.as_comment("not_open")
    if details.pull.draft:
        plan = plan.as_comment("draft")
    if details.author.is_same(plan.history.viewer):
        plan = plan.as_comment("own_pull")
    if plan.event == "APPROVE" and not allow_approve:
        plan = plan.as_comment("may_not_approve")
    if plan.settings.verdict == "approve" and review.coverage.status != "complete":
        plan = plan.noting("incomplete")
    return plan
