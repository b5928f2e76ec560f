"""Assay's own replies on a pull request. Their markers say which comments are answered, and what was decided."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from assay.forge.protocol import Comment, PostedReview
from assay.pulls.discussion import Discussion
from assay.report.markers import ReplyMarker, parse_reply_marker


class OwnReply(NamedTuple):
    comment: Comment
    marker: ReplyMarker


def written_at(comment: Comment) -> datetime:
    """A server that gives no times leaves the comments in its own order."""
    return datetime.fromisoformat(comment.created_at) if comment.created_at else datetime.fromtimestamp(0, UTC)


def own_replies(discussion: Discussion) -> list[OwnReply]:
    """Oldest first. Anyone can paste a marker, so the author must match too."""
    comments = [*discussion.conversation, *(comment for thread in discussion.threads for comment in thread.comments)]
    ours = (comment for comment in comments if comment.author.is_same(discussion.viewer))
    replies = [OwnReply(comment, marker) for comment in ours if (marker := parse_reply_marker(comment.body))]
    return sorted(replies, key=lambda reply: reply.marker.at)


def paused_by(replies: Sequence[OwnReply]) -> str | None:
    """Who has paused the reviews that start by themselves, if anyone."""
    last = _last_pause_or_resume(replies)
    return last.marker.by if last and last.marker.kind == "paused" else None


def awaits_review(replies: Sequence[OwnReply], reviews: Sequence[PostedReview]) -> bool:
    """Whether reviews were resumed, and none of Assay's `reviews` has come since."""
    last = _last_pause_or_resume(replies)
    if not last or last.marker.kind != "resumed":
        return False
    times = (datetime.fromisoformat(review.submitted_at) for review in reviews if review.submitted_at)
    return all(time <= written_at(last.comment) for time in times)


def _last_pause_or_resume(replies: Sequence[OwnReply]) -> OwnReply | None:
    return next((reply for reply in reversed(replies) if reply.marker.kind in ("paused", "resumed")), None)
