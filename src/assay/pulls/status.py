"""The status of a pull request's head, which follows from the ledger that its history holds."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from assay.findings.severity import rank
from assay.forge.protocol import CommitStatus, Forge, PullDetails
from assay.pulls.history import History, OwnReview, read_history
from assay.pulls.selection import read_base_settings
from assay.report.locales import translator
from assay.settings.load import Overrides
from assay.settings.schema import Settings
from assay.settings.selection import LeftOut

Reason = Literal[
    "running", "unreviewed", "draft", "wip_title", "paused", "diff_too_large", "empty_diff", "rule", "given_up",
    "spending_limit", "closed",
]  # fmt: skip


class HeadState(NamedTuple):
    """What the caller knows about the head, and the history does not."""

    is_reviewed: bool
    """Whether a posted review of the head still counts. After a change of base it does not."""
    reason: Reason = "unreviewed"
    """Why the head has no review, if it has none."""
    left_out: LeftOut | None = None


def decide_status(history: History, details: PullDetails, settings: Settings, head_state: HeadState) -> CommitStatus:
    """A blocking finding fails it, whichever push brought it. Only a head that is accounted for can pass."""
    t = translator(settings.output_language)
    if head_state.reason == "running":
        return CommitStatus("running", t("status.running"), details.pull.url)
    reviews = _reviews_of(history, details.head_sha) if head_state.is_reviewed else []
    url = (reviews[-1].posted.url if reviews else "") or details.pull.url
    blocking = [
        finding
        for finding in history.findings(settings)
        if finding.is_tracked and finding.is_outstanding
        if rank(finding.severity) >= rank(settings.fail_on or "critical")
    ]
    if count := sum(not finding.unaccounted for finding in blocking):
        return CommitStatus("failed", t("status.failed", count=count), url)
    if blocking:
        return CommitStatus("incomplete", t("status.unaccounted"), url)
    if any(own.marker.read_all or own.marker.verdict == "approve" for own in reviews):  # Older markers lack the first.
        return CommitStatus("passed", t("status.passed"), url)
    if reviews:
        is_static = all(own.marker.coverage == "static_only" for own in reviews)
        return CommitStatus("incomplete", t("status.static_only" if is_static else "status.partial"), url)
    if rule := head_state.left_out:
        if rule.is_authors_choice:
            return CommitStatus("incomplete", t("status.rule", rule=rule.rule), url)
        return CommitStatus("passed", t("status.exempt", rule=rule.rule), url)
    return CommitStatus(
        "passed" if head_state.reason == "empty_diff" else "incomplete", t(f"status.{head_state.reason}"), url
    )


def read_status(forge: Forge, details: PullDetails, overrides: Overrides, head_state: HeadState) -> CommitStatus:
    """Decide it by the base's settings. Raises `UsageError` if those are broken."""
    history = History(None, (), False, {}) if head_state.reason == "running" else read_history(forge, details)
    paths = [finding.path for finding in history.findings(Settings()) if finding.path and finding.status != "fixed"]
    return decide_status(history, details, read_base_settings(forge, details, overrides, paths), head_state)


def worst_of(statuses: Iterable[CommitStatus]) -> CommitStatus:
    """A status belongs to a commit, so pull requests with the same head share one."""
    return min(statuses, key=lambda status: ("failed", "incomplete", "running", "passed").index(status.state))


def _reviews_of(history: History, head: str) -> list[OwnReview]:
    """Those of `head` against the base that was reviewed last."""
    bases = [own.marker.base for own in history.reviews if not own.marker.stale]
    return history.latest_of(bases[-1], head)[0] if bases else []
