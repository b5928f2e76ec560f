"""The review bots' latest comments, as a round needs them."""

from collections.abc import Iterator, Sequence
from typing import get_args

from assay.findings.audit import Audit, ReviewBot
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.pulls.discussion import Discussion
from assay.report.plain import one_line
from assay.rounds.record import Decision, LatestBotComments
from assay.settings.mentor import ReviewSource


def latest_comments(discussion: Discussion, source: ReviewSource) -> LatestBotComments:
    inline = [audit for _, audit in _inline_comments(discussion, source)]
    bots: tuple[ReviewBot, ...] = get_args(ReviewBot)
    return LatestBotComments(
        provider_review_ids={
            name: discussion.latest_review_id(name) if source in ("all", name) else None for name in bots
        },
        latest_comment_ids={
            name: [audit.comment_id for audit in inline if audit.provider == name and audit.comment_id] for name in bots
        },
    )


def new_rows(
    discussion: Discussion, source: ReviewSource, review: Review, earlier: Sequence[Decision]
) -> list[Decision]:
    """Make a pending row for each comment, but keep a row of the round before if it has a reason."""
    written = {row.comment_id: row for row in earlier if row.reason}
    audits = {finding.id: finding.audit for finding in review.findings}
    rows = []
    for finding, audit in _inline_comments(discussion, source):
        assert audit.provider and audit.comment_id
        proposed, reason = _proposal(audits.get(finding.id))
        row = Decision(
            provider=audit.provider,
            review_id=audit.review_id,
            comment_id=audit.comment_id,
            path=finding.path,
            line=finding.end_line,
            comment=one_line(finding.title),
            proposed=proposed,
            reason=reason,
        )
        rows.append(written.get(audit.comment_id, row))
    return rows


def _inline_comments(discussion: Discussion, source: ReviewSource) -> Iterator[tuple[Finding, Audit]]:
    """A point in a review's body has no thread to answer, so it gets no row."""
    for finding in discussion.comments(source):
        if (audit := finding.audit) and audit.provider and audit.comment_id and audit.latest:
            yield finding, audit


def _proposal(audit: Audit | None) -> tuple[str | None, str]:
    if not audit or audit.outcome == "unread":
        return None, ""
    return "accepted" if audit.outcome in ("actionable", "addressed") else "declined", audit.why
